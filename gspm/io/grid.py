"""The one value that says where a raster's cells lie."""

from dataclasses import dataclass

import numpy as np
from affine import Affine
from numpy.typing import NDArray
from rasterio.crs import CRS


@dataclass(frozen=True)
class Grid:
    """A north-up grid of square cells in metres. Without a CRS the metres are local.

    A *cell* is a flat index, ``row * columns + column``.
    """

    shape: tuple[int, int]
    transform: Affine
    crs: CRS | None

    @property
    def spacing(self) -> float:
        return float(self.transform.a)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, south, east and north edges."""
        west, north = self.transform.c, self.transform.f
        rows, columns = self.shape
        return west, north - rows * self.spacing, west + columns * self.spacing, north

    def centres(self, cells: NDArray[np.int64]) -> NDArray[np.float64]:
        """Easting and northing of each cell, shaped (cells, 2)."""
        rows, columns = np.divmod(cells, self.shape[1])
        easting = self.transform.c + (columns + 0.5) * self.spacing
        northing = self.transform.f - (rows + 0.5) * self.spacing
        return np.column_stack([easting, northing])
