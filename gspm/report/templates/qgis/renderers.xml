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
