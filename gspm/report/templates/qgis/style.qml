{% import "renderers.xml" as renderers %}
<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'>
<qgis version="3.22.0" styleCategories="Symbology">
{{ renderers.raster(palette) }}
</qgis>
