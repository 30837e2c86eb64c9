"""The names of a class raster's codes, from its attribute table."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import pandas as pd
import pyogrio
import rasterio.shutil
from pyogrio.errors import DataSourceError
from rasterio.io import MemoryFile

from gspm.errors import InputError
from gspm.io.rasters import Raster

_NAME_COLUMN = re.compile("name|class|label|desc|categ", re.IGNORECASE)
# GDAL's codes for what a column of an attribute table is used for.
_USAGES = {"2": "name", "5": "value"}


def with_class_names(raster: Raster) -> Raster:
    """Add what the file says of its classes: GDAL's table or categories, or Esri's .vat.dbf."""
    if not raster.files:
        return raster
    band = _band_description(raster)
    categories = enumerate(band.iterfind("CategoryNames/Category"))
    names = {code: category.text for code, category in categories if category.text}
    table = _gdal_table(band)
    if table.empty:
        table = _esri_table(Path(f"{raster.source}.vat.dbf"))
    # A table of nothing but counts and colours is a histogram, which continuous rasters have too.
    counts = table.columns.isin(["histogram", "red", "green", "blue", "opacity", "alpha"]).all()
    has_table = raster.has_table or bool(names) or not counts
    return replace(raster, class_names=names | _names(table), has_table=has_table)


def _band_description(raster: Raster) -> Element:
    # rasterio has no call for attribute tables, but GDAL copies them into a virtual raster.
    with MemoryFile(ext="vrt") as memory:
        rasterio.shutil.copy(raster.source, memory.name, driver="VRT")
        text = memory.read().decode(errors="replace")
    return fromstring(text).findall("VRTRasterBand")[raster.band - 1]


def _gdal_table(band: Element) -> pd.DataFrame:
    fields = band.iterfind("GDALRasterAttributeTable/FieldDefn")
    columns = [_USAGES.get(f.findtext("Usage", ""), f.findtext("Name", "").lower()) for f in fields]
    rows = band.iterfind("GDALRasterAttributeTable/Row")
    table = pd.DataFrame([[cell.text for cell in row] for row in rows], columns=columns)
    return table.loc[:, ~table.columns.duplicated()]


def _esri_table(path: Path) -> pd.DataFrame:
    if not path.is_file():
        return pd.DataFrame()
    try:
        return pyogrio.read_dataframe(path, read_geometry=False).rename(columns=str.lower)
    except DataSourceError as error:
        raise InputError(f"{path} is damaged ({error}). Copy it again, or delete it.") from error


def _names(table: pd.DataFrame) -> dict[int, str]:
    texts = [c for c in table if pd.to_numeric(table[c].dropna(), errors="coerce").isna().any()]
    if not texts:
        return {}
    column = next((c for c in texts if _NAME_COLUMN.search(c)), texts[0])
    codes = pd.to_numeric(table["value"]) if "value" in table else table.index
    pairs = zip(codes, table[column], strict=True)
    return {int(code): str(name).strip() for code, name in pairs if pd.notna(name)}
