"""The shapes in which rasters arrive: files, folders, folders of tiles, and xarray objects."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import rasterio
from affine import Affine
from rasterio.crs import CRS
from rasterio.errors import RasterioError

from gspm.errors import InputError
from gspm.io.rasters import Raster, north_up, open_bands

RASTER_SUFFIXES = frozenset(
    {".tif", ".tiff", ".asc", ".hgt", ".img", ".vrt", ".nc", ".sdat", ".bil", ".flt", ".rst"}
    | {".dem", ".dt1", ".dt2", ".grd", ".jp2"}
)
_EASTINGS = ("x", "lon", "longitude", "easting")
_NORTHINGS = ("y", "lat", "latitude", "northing")


def is_raster(path: Path) -> bool:
    """Tell by its name whether a file is a raster. An Esri grid is a folder with a header."""
    name = path.name.lower()
    return Path(name.removesuffix(".zip")).suffix in RASTER_SUFFIXES or (path / "hdr.adf").is_file()


def opens_as_raster(path: Path) -> bool:
    """Ask GDAL about a file whose name does not tell, such as a GeoPackage or a grid in .txt."""
    try:
        with warnings.catch_warnings(action="ignore"), rasterio.open(path) as dataset:
            return dataset.driver != "XYZ"
    except RasterioError:
        return False


def is_folder(path: Path) -> bool:
    return path.is_dir() and not is_raster(path) and path.suffix.lower() != ".gdb"


def rasters_in(folder: Path) -> list[Path]:
    """List a folder's rasters by name, without the hidden twins that macOS leaves."""
    paths = sorted(p for p in folder.iterdir() if is_raster(p) and not p.name.startswith("."))
    if not paths:
        raise InputError(
            f"The folder {folder} holds no raster ({', '.join(sorted(RASTER_SUFFIXES))}). "
            "Name the folder that holds the files themselves."
        )
    return paths


def open_mosaic(folder: Path, crs: CRS | None = None) -> Raster:
    """Join a folder of tiles into one raster at the finest tile's resolution."""
    tiles = [open_bands(path, str(path), path.stem)[0] for path in rasters_in(folder)]
    first = tiles[0]
    for tile in tiles:
        if (crs is None and tile.crs != first.crs) or tile.flipped or tile.transform.b:
            raise InputError(
                f"{tile.label} cannot be joined to {first.label}: tiles must be north-up and "
                "share one CRS. Leave only the DEM's tiles in the folder, or merge them in a GIS."
            )
    if len(tiles) > 1 and any(np.allclose(t.bounds, first.bounds, 0, 1e-7) for t in tiles[1:]):
        raise InputError(
            f"The rasters in {folder} cover the same ground, so they are not tiles of one DEM. "
            "Name the DEM's own file."
        )
    (mosaic,) = open_bands(_mosaic_text(tiles), str(folder), folder.name)
    files = tuple(file for tile in tiles for file in tile.files)
    return replace(mosaic, crs=first.crs, unit=first.unit, files=files)


def _mosaic_text(tiles: list[Raster]) -> str:
    """Write the GDAL virtual raster that lays the tiles side by side."""
    edges = np.array([tile.bounds for tile in tiles])
    west, south, east, north = map(float, (*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0)))
    width, height = min(t.transform.a for t in tiles), min(-t.transform.e for t in tiles)
    columns, rows = round((east - west) / width), round((north - south) / height)
    root = Element("VRTDataset", rasterXSize=str(columns), rasterYSize=str(rows))
    SubElement(root, "GeoTransform").text = f"{west}, {width}, 0, {north}, 0, {-height}"
    band = SubElement(root, "VRTRasterBand", dataType="Float32", band="1")
    SubElement(band, "NoDataValue").text = "nan"
    for tile, (left, bottom, right, top) in zip(tiles, edges, strict=True):
        source = SubElement(band, "ComplexSource", resampling="bilinear")
        SubElement(source, "SourceFilename").text = tile.source
        SubElement(source, "ScaleRatio").text = str(tile.scale)
        SubElement(source, "ScaleOffset").text = str(tile.offset)
        SubElement(source, "UseMaskBand").text = "true"
        SubElement(source, "SrcRect", _rectangle([0, 0, *tile.shape[::-1]]))
        place = np.array([left - west, north - top, right - left, top - bottom])
        SubElement(source, "DstRect", _rectangle((place / ([width, height] * 2)).round(3)))
    return tostring(root, encoding="unicode")


def _rectangle(values: Iterable[float]) -> dict[str, str]:
    return dict(zip(("xOff", "yOff", "xSize", "ySize"), map(str, values), strict=True))


def xarray_bands(data: Any, name: str) -> list[Raster]:
    """Describe the layers of an xarray DataArray or Dataset, whose coordinates are cell centres."""
    if hasattr(data, "data_vars"):
        grids = {
            str(k): v.assign_attrs(data.attrs | v.attrs) for k, v in data.items() if v.ndim > 1
        }
        return [band for key, grid in grids.items() for band in xarray_bands(grid, key)]
    data = data.squeeze()
    x, y = (_dimension(data, names, name) for names in (_EASTINGS, _NORTHINGS))
    if others := [dimension for dimension in data.dims if dimension not in (x, y)]:
        parts = enumerate(data[others[0]].values)
        named = ((i, key if isinstance(key, str) else f"{name}_{key}") for i, key in parts)
        return [band for i, key in named for band in xarray_bands(data.isel({others[0]: i}), key)]
    data = data.transpose(y, x)
    (west, width), (top, height) = _axis(data[x], name), _axis(data[y], name)
    tag = data.attrs.get("_FillValue", data.attrs.get("nodata"))
    raster = Raster(
        label=f"the array {name!r}",
        name=str(name),
        source=data.data,
        shape=data.shape,
        crs=_xarray_crs(data),
        dtype=data.dtype.name,
        scale=float(data.attrs.get("scale_factor", 1)),
        offset=float(data.attrs.get("add_offset", 0)),
        nodata=() if tag is None or np.isnan(tag) else (float(tag),),
        unit=data.attrs.get("units", ""),
        class_names=data.attrs.get("classes", {}),
        has_table=bool(data.attrs.get("classes")),
        **north_up(Affine(width, 0, west, 0, height, top), data.shape[0]),
    )
    return [raster]


def _dimension(data: Any, names: tuple[str, ...], name: str) -> str:
    for dimension in data.dims:
        if str(dimension).lower() in names and dimension in data.coords:
            return str(dimension)
    raise InputError(
        f"The array {name!r} has no coordinate named {' or '.join(names)}. "
        "Give it x and y coordinates at the cell centres."
    )


def _axis(coordinate: Any, name: str) -> tuple[float, float]:
    centres = coordinate.values.astype(float)
    step = (centres[-1] - centres[0]) / (len(centres) - 1)
    if not np.allclose(np.diff(centres), step, rtol=0.05, atol=0):
        raise InputError(
            f"The {coordinate.name} coordinates of the array {name!r} are not evenly spaced. "
            "Interpolate it to a regular grid first."
        )
    return float(centres[0] - step / 2), float(step)


def _xarray_crs(data: Any) -> CRS | None:
    """Find the CRS where rioxarray, odc-geo and the CF conventions keep it."""
    for attributes in (*(coordinate.attrs for coordinate in data.coords.values()), data.attrs):
        for key in ("crs_wkt", "spatial_ref", "crs"):
            if attributes.get(key):
                return CRS.from_user_input(attributes[key])
    return None
