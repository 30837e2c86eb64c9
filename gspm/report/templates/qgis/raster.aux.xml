<PAMDataset>
  <PAMRasterBand band="1">
  {% if categories %}
    <CategoryNames>
    {% for name in categories %}
      <Category>{{ name }}</Category>
    {% endfor %}
    </CategoryNames>
  {% endif %}
    <GDALRasterAttributeTable tableType="thematic">
    {# Types and usages are GDAL's GFT_ and GFU_ numbers. #}
    {% for name, type, usage in [("Value", 0, 5), ("Class", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8)] %}
      <FieldDefn index="{{ loop.index0 }}"><Name>{{ name }}</Name><Type>{{ type }}</Type><Usage>{{ usage }}</Usage></FieldDefn>
    {% endfor %}
    {% for code, name, colour in rows %}
      <Row index="{{ loop.index0 }}"><F>{{ code }}</F><F>{{ name }}</F>{% for part in colour %}<F>{{ part }}</F>{% endfor %}</Row>
    {% endfor %}
    </GDALRasterAttributeTable>
  </PAMRasterBand>
</PAMDataset>
