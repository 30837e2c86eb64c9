"""Read a raster that gspm has written, by slices."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from rasterio.windows import Window

from gspm.io.grid import Grid


class RasterSlices:
    """The first band as ``raster[rows, columns]``: float32, with NaN for nodata."""

    def __init__(self, dataset: rasterio.DatasetReader) -> None:
        self._dataset = dataset
        self.shape = dataset.shape
        self.grid = Grid(dataset.shape, dataset.transform, dataset.crs)

    def __getitem__(self, index: tuple[slice, slice]) -> NDArray[np.float32]:
        values = self._dataset.read(1, window=Window.from_slices(*index), out_dtype=np.float32)
        values[values == self._dataset.nodata] = np.nan
        return values


@contextmanager
def open_slices(path: Path) -> Iterator[RasterSlices]:
    with rasterio.open(path) as dataset:
        yield RasterSlices(dataset)
