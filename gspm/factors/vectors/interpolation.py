"""Inverse distance weighting of gauges, and its leave-one-out error."""

from itertools import product

import numba
import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander
from numpy.typing import NDArray

from gspm.factors.vectors.segments import content_key
from gspm.io.grid import Grid
from gspm.tiles import GridArray, Tile

MAX_GAUGES = 50_000
_BLOCK = 64
_NODES = 6
# Squared cells. A gauge on a cell's centre then outweighs all others, without dividing by zero.
_TOUCHING = 1e-12


class InverseDistance(GridArray):
    """Shepard's (1968, doi:10.1145/800186.810616) mean of all gauges.

    Gauges near a block of cells are summed at every cell. The sums of the others are smooth
    there, so they are taken at a few Chebyshev nodes and interpolated, which changes the result
    by less than 1e-5 of the gauges' range. Blocks are fixed to the grid, not to the tile.
    """

    def __init__(
        self, grid: Grid, places: NDArray[np.float64], values: NDArray[np.float64], power: float
    ) -> None:
        self.x = (places[:, 0] - grid.transform.c) / grid.spacing - 0.5
        self.y = (grid.transform.f - places[:, 1]) / grid.spacing - 0.5
        self.values, self.power = np.array(values, float), float(power)
        key = content_key("inverse distance", grid, self.x, self.y, self.values, self.power)
        super().__init__(grid.shape, np.float32, key)

    def read(self, tile: Tile) -> NDArray[np.float32]:
        north, west = tile.top // _BLOCK * _BLOCK, tile.left // _BLOCK * _BLOCK
        tops, lefts = range(north, tile.bottom, _BLOCK), range(west, tile.right, _BLOCK)
        out = np.empty((len(tops), _BLOCK, len(lefts), _BLOCK), np.float32)
        cells, middle = np.arange(_BLOCK, dtype=float), (_BLOCK - 1) / 2
        nodes = middle * (1 + chebpts1(_NODES))
        at_cells, at_nodes = (chebvander(a / middle - 1, _NODES - 1) for a in (cells, nodes))
        basis = at_cells @ np.linalg.inv(at_nodes)
        cell_places, node_places = (np.reshape(np.meshgrid(a, a), (2, -1)) for a in (cells, nodes))
        for (i, top), (j, left) in product(enumerate(tops), enumerate(lefts)):
            x, y = self.x - left, self.y - top
            near = (x - middle) ** 2 + (y - middle) ** 2 < (_BLOCK * (1 + self.power / 2)) ** 2
            far = np.zeros((2, _NODES**2))
            _add_gauges(x, y, self.values, ~near, self.power, node_places, far)
            sums = (basis @ far.reshape(2, _NODES, _NODES) @ basis.T).reshape(2, -1)
            _add_gauges(x, y, self.values, near, self.power, cell_places, sums)
            out[i, :, j] = (sums[1] / sums[0]).reshape(_BLOCK, _BLOCK)
        whole = out.reshape(len(tops) * _BLOCK, -1)
        part = whole[tile.within(tile._replace(top=north, left=west))]
        return part.clip(np.float32(self.values.min()), np.float32(self.values.max()))

    def left_out(self) -> NDArray[np.float64]:
        """Predict each gauge from all the others."""
        predicted = np.empty_like(self.values)
        for gauge, (x, y) in enumerate(zip(self.x, self.y, strict=True)):
            weights = ((self.x - x) ** 2 + (self.y - y) ** 2 + _TOUCHING) ** (-self.power / 2)
            weights[gauge] = 0
            predicted[gauge] = (weights * self.values).sum() / weights.sum()
        return predicted


@numba.njit(nogil=True, cache=True, error_model="numpy")
def _add_gauges(
    x: NDArray[np.float64],
    y: NDArray[np.float64],
    values: NDArray[np.float64],
    used: NDArray[np.bool_],
    power: float,
    places: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """Add the used gauges' weights to `sums[0]`, and their weighted values to `sums[1]`."""
    columns, rows, weights, totals = places[0], places[1], sums[0], sums[1]
    for gauge in range(len(values)):
        if not used[gauge]:
            continue
        gauge_x, gauge_y, value = x[gauge], y[gauge], values[gauge]
        # The usual power has a loop of its own, which vectorises.
        if power == 2:
            for place in range(len(columns)):
                dx, dy = columns[place] - gauge_x, rows[place] - gauge_y
                weight = 1 / (dx * dx + dy * dy + _TOUCHING)
                weights[place] += weight
                totals[place] += weight * value
        else:
            for place in range(len(columns)):
                dx, dy = columns[place] - gauge_x, rows[place] - gauge_y
                weight = (dx * dx + dy * dy + _TOUCHING) ** (-power / 2)
                weights[place] += weight
                totals[place] += weight * value
