"""Exact distance from every cell centre to points, lines and polygons, wherever they lie."""

import numba
import numpy as np
import shapely
from numpy.typing import NDArray

from gspm.factors.vectors.polygons import Polygons
from gspm.factors.vectors.segments import POLYGON, Geometries, content_key, to_segments
from gspm.io.grid import Grid
from gspm.tiles import GridArray, Tile

_LEAF = 16
_DEPTH = 64


class FeatureDistance(GridArray):
    """Metres to the nearest feature, and 0 inside a polygon.

    The tile is halved again and again, and each half keeps only the segments that can be
    nearest somewhere in it: the filtering algorithm of Kanungo et al. (2002,
    doi:10.1109/TPAMI.2002.1017616), extended from points to segments. So time hardly grows with
    the number of segments.
    """

    def __init__(self, grid: Grid, parts: Geometries) -> None:
        ends, _ = to_segments(parts, grid)
        along = ends[:, 2:] - ends[:, :2]
        squared = (along**2).sum(axis=1)
        inverse = np.divide(1, squared, out=np.zeros_like(squared), where=squared > 1e-18)
        areas = parts[shapely.get_dimensions(parts) == POLYGON]
        self.polygons = Polygons(grid, areas) if len(areas) else None
        self.segments = np.column_stack([ends[:, :2], along, inverse])
        self.spacing = grid.spacing
        super().__init__(grid.shape, np.float32, content_key("distance", grid, ends, len(areas)))

    def read(self, tile: Tile) -> NDArray[np.float32]:
        out = np.empty(tile.shape, np.float32)
        count = len(self.segments)
        # Each level's list follows its parent's. Lists shrink fast, so few pages are ever touched.
        lists = np.empty(count * (int(np.log2(out.size)) + 4), np.int32)
        lists[:count] = np.arange(count)
        boxes = np.empty((_DEPTH, 6), np.int64)
        boxes[0] = *tile, 0, count
        _nearest(self.segments, lists, boxes, np.empty(_LEAF * _LEAF), out)
        out *= np.float32(self.spacing)
        if self.polygons:
            out[self.polygons.read(tile) > 0] = 0
        return out


@numba.njit(nogil=True, cache=True)
def _nearest(
    segments: NDArray[np.float64],
    lists: NDArray[np.int32],
    boxes: NDArray[np.int64],
    squares: NDArray[np.float64],
    out: NDArray[np.float32],
) -> None:
    first_row, first_column, top = boxes[0, 0], boxes[0, 2], 0
    while top >= 0:
        north, south, west, east = boxes[top, 0], boxes[top, 1], boxes[top, 2], boxes[top, 3]
        start = boxes[top, 5]
        stop = _filter(segments, lists, boxes[top, 4], start, north, south - 1, west, east - 1)
        height, width = south - north, east - west
        if height <= _LEAF and width <= _LEAF:
            _leaf(segments, lists, start, stop, north, west, squares)
            for row in range(height):
                for column in range(width):
                    distance = np.sqrt(np.float32(squares[row * _LEAF + column]))
                    out[north - first_row + row, west - first_column + column] = distance
            top -= 1
            continue
        boxes[top, 4], boxes[top, 5] = start, stop
        for item in range(6):
            boxes[top + 1, item] = boxes[top, item]
        side, length = (0, height) if height > width else (2, width)
        middle = boxes[top, side] + (length + 2 * _LEAF - 1) // (2 * _LEAF) * _LEAF
        boxes[top, side], boxes[top + 1, side + 1] = middle, middle
        top += 1


@numba.njit(nogil=True, cache=True)
def _filter(
    segments: NDArray[np.float64],
    lists: NDArray[np.int32],
    start: int,
    stop: int,
    north: int,
    south: int,
    west: int,
    east: int,
) -> int:
    """Append the segments of `lists[start:stop]` that can be nearest in a box; return the end.

    A segment that is farther from all four corners than one point of another is farther
    everywhere between them, because the difference of the squared distances is concave.
    """
    x, y, least, near_x, near_y = (west + east) / 2, (north + south) / 2, np.inf, 0.0, 0.0
    for place in range(start, stop):
        dx, dy = _offset(segments, lists[place], x, y)
        if dx * dx + dy * dy < least:
            least, near_x, near_y = dx * dx + dy * dy, x - dx, y - dy
    end = stop
    for place in range(start, stop):
        kept = False
        for corner in range(4):
            x, y = float(east if corner & 1 else west), float(south if corner & 2 else north)
            dx, dy = _offset(segments, lists[place], x, y)
            # The margin keeps ties, so rounding cannot make the result depend on the tile.
            kept |= dx * dx + dy * dy <= ((x - near_x) ** 2 + (y - near_y) ** 2) * 1.000001 + 1e-6
        lists[end] = lists[place]
        end += kept
    return end


@numba.njit(nogil=True, cache=True)
def _leaf(
    segments: NDArray[np.float64],
    lists: NDArray[np.int32],
    start: int,
    stop: int,
    north: int,
    west: int,
    squares: NDArray[np.float64],
) -> None:
    for cell in range(_LEAF * _LEAF):
        squares[cell] = np.inf
    for place in range(start, stop):
        index = lists[place]
        x, y, inverse = segments[index, 0], segments[index, 1], segments[index, 4]
        along_x, along_y = segments[index, 2], segments[index, 3]
        for cell in range(len(squares)):
            dx = np.int32(west + (cell & (_LEAF - 1))) - x
            dy = np.int32(north + (cell >> 4)) - y
            dx, dy = _beside(dx, dy, along_x, along_y, inverse)
            square, least = dx * dx + dy * dy, squares[cell]
            squares[cell] = square if square < least else least


@numba.njit(nogil=True, cache=True)
def _offset(segments: NDArray[np.float64], index: int, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - segments[index, 0], y - segments[index, 1]
    return _beside(dx, dy, segments[index, 2], segments[index, 3], segments[index, 4])


@numba.njit(nogil=True, cache=True)
def _beside(
    dx: float, dy: float, along_x: float, along_y: float, inverse: float
) -> tuple[float, float]:
    """Turn an offset from a segment's start into the offset from its nearest point."""
    share = (dx * along_x + dy * along_y) * inverse
    share = share if share > 0.0 else 0.0
    share = share if share < 1.0 else 1.0
    return dx - share * along_x, dy - share * along_y
