{% macro raster(palette, opacity=1) %}
<pipe>
{% if palette.exact %}
  <rasterrenderer type="paletted" band="1" opacity="{{ opacity }}" alphaBand="-1">
    <colorPalette>
    {% for value in palette.values %}
      <paletteEntry value="{{ value }}" color="{{ palette.colours[loop.index0] }}" label="{{ palette.labels[loop.index0] }}" alpha="255"/>
    {% endfor %}
    </colorPalette>
  </rasterrenderer>
{% else %}
  {% set low, high = palette.values[0], palette.values[-1] %}
  <rasterrenderer type="singlebandpseudocolor" band="1" opacity="{{ opacity }}" alphaBand="-1" classificationMin="{{ low }}" classificationMax="{{ high }}">
    <rastershader>
      <colorrampshader colorRampType="INTERPOLATED" classificationMode="1" clip="0" minimumValue="{{ low }}" maximumValue="{{ high }}">
      {% for value in palette.values %}
        <item value="{{ value }}" color="{{ palette.colours[loop.index0] }}" label="{{ palette.labels[loop.index0] }}" alpha="255"/>
      {% endfor %}
      </colorrampshader>
    </rastershader>
  </rasterrenderer>
{% endif %}
</pipe>
{% endmacro %}
{% macro hillshade() %}
<pipe>
  <rasterrenderer type="hillshade" band="1" opacity="1" alphaBand="-1" azimuth="315" angle="45" zfactor="1" multidirection="0"/>
  <rasterresampler maxOversampling="2" zoomedInResampler="bilinear" zoomedOutResampler="bilinear"/>
</pipe>
{% endmacro %}
{% macro points(marker) %}
<renderer-v2 type="singleSymbol">
  <symbols>
    <symbol type="marker" name="0" alpha="1">
      <layer class="SimpleMarker" enabled="1">
        <Option type="Map">
        {% for name, value in dict(marker, outline_color="#111111", outline_width=0.15).items() %}
          <Option type="QString" name="{{ name }}" value="{{ value }}"/>
        {% endfor %}
        </Option>
      </layer>
    </symbol>
  </symbols>
</renderer-v2>
{% endmacro %}
