"""Derivatives of the surface, from each cell's eight neighbours.

Every function takes elevations with one more cell on each side than it returns. A neighbour that
is NaN is extrapolated from the others, so the result is finite wherever the centre is.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Block = NDArray[np.float32]

FLAT_ASPECT = -1.0

# All arithmetic stays in float32 and free of branches, so that the loops vectorise.
_f32: Any = np.float32
_kernel = njit(nogil=True, cache=True, error_model="numpy")
_inline = njit(forceinline=True, error_model="numpy")


def gradient(elevation: Block, spacing: float) -> Block:
    """Tangent of the slope, by Horn (1981), doi:10.1109/PROC.1981.11918."""
    return _apply(_gradient, elevation, 1 / (8 * spacing))


def slope(elevation: Block, spacing: float) -> Block:
    """Slope in degrees, by Horn (1981), doi:10.1109/PROC.1981.11918.

    >>> ramp = np.tile(np.float32([0, 30, 60]), (3, 1))
    >>> slope(ramp, 30.0).round(3)
    array([[45.]], dtype=float32)
    """
    return _apply(_slope, elevation, 1 / (8 * spacing))


def aspect(elevation: Block) -> Block:
    """Downslope direction in degrees clockwise from north, by Horn (1981). Flat is -1."""
    return _apply(_aspect, elevation)


def plan_curvature(elevation: Block, spacing: float) -> Block:
    """Curvature across the slope in 1/(100 m), positive on spurs, as in ArcGIS.

    Zevenbergen and Thorne (1987), doi:10.1002/esp.3290120107.
    """
    return _apply(_curvature, elevation, -100 / spacing**2, 1)


def profile_curvature(elevation: Block, spacing: float) -> Block:
    """Curvature down the slope in 1/(100 m), positive on footslopes, as in ArcGIS.

    Zevenbergen and Thorne (1987), doi:10.1002/esp.3290120107.
    """
    return _apply(_curvature, elevation, 100 / spacing**2, 0)


def ruggedness(elevation: Block) -> Block:
    """Terrain ruggedness index in metres, by Riley, DeGloria and Elliot (1999)."""
    return _apply(_ruggedness, elevation)


def _apply(kernel: Callable[..., None], elevation: Block, *scalars: float) -> Block:
    out = np.empty((elevation.shape[0] - 2, elevation.shape[1] - 2), _f32)
    kernel(np.ascontiguousarray(elevation, _f32), out, *map(_f32, scalars))
    return out


@_inline
def _or_else(rise: float, fallback: float) -> float:
    return rise if rise == rise else fallback


@_inline
def _rises(block: Block, row: int, column: int) -> tuple[float, ...]:
    """Height of each neighbour above the centre, clockwise from north; NaN if the centre is."""
    centre = block[row + 1, column + 1]
    level = centre - centre
    north, south = block[row, column + 1] - centre, block[row + 2, column + 1] - centre
    west, east = block[row + 1, column] - centre, block[row + 1, column + 2] - centre
    north, west = _or_else(north, _or_else(-south, level)), _or_else(west, _or_else(-east, level))
    south, east = _or_else(south, -north), _or_else(east, -west)
    return (
        north,
        _or_else(block[row, column + 2] - centre, north + east),
        east,
        _or_else(block[row + 2, column + 2] - centre, south + east),
        south,
        _or_else(block[row + 2, column] - centre, south + west),
        west,
        _or_else(block[row, column] - centre, north + west),
    )


@_inline
def _horn(block: Block, row: int, column: int) -> tuple[float, float]:
    """Eastward and northward rise, over eight cell widths."""
    n, ne, e, se, s, sw, w, nw = _rises(block, row, column)
    return (ne + e + e + se) - (nw + w + w + sw), (nw + n + n + ne) - (sw + s + s + se)


@_inline
def _arctan(opposite: float, adjacent: float) -> float:
    """Degrees from two sides that are not negative. The library's arctangent does not vectorise.

    Abramowitz and Stegun's polynomial 4.4.49, whose error is below that of float32.
    """
    steep = opposite > adjacent
    ratio = (adjacent if steep else opposite) / (opposite if steep else adjacent)
    square = ratio * ratio
    series = _f32(0.0028662257) * square - _f32(0.0161657367)
    series = (series * square + _f32(0.0429096138)) * square - _f32(0.0752896400)
    series = (series * square + _f32(0.1065626393)) * square - _f32(0.1420889944)
    series = (series * square + _f32(0.1999355085)) * square - _f32(0.3333314528)
    angle = (series * square * ratio + ratio) * _f32(180 / np.pi)
    return _f32(90) - angle if steep else angle


@_kernel
def _gradient(block: Block, out: Block, scale: float) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            east, north = _horn(block, row, column)
            out[row, column] = np.sqrt(east * east + north * north) * scale


@_kernel
def _slope(block: Block, out: Block, scale: float) -> None:
    _gradient(block, out, scale)
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            out[row, column] = _arctan(out[row, column], _f32(1))


@_kernel
def _aspect(block: Block, out: Block) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            east, north = _horn(block, row, column)
            angle = _arctan(abs(east), abs(north))
            angle = _f32(180) - angle if north > 0 else angle
            angle = _f32(360) - angle if east > 0 else angle
            angle = _f32(0) if angle == _f32(360) else angle
            out[row, column] = _f32(FLAT_ASPECT) if (east == 0) & (north == 0) else angle


@_kernel
def _curvature(block: Block, out: Block, scale: float, across: float) -> None:
    """Second derivative along the gradient, or across it."""
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            n, ne, e, se, s, sw, w, nw = _rises(block, row, column)
            x, y = (s - n, e - w) if across else (e - w, n - s)
            twist = _f32(0.5) * ((ne + sw) - (nw + se))
            bend = (e + w) * x * x + twist * x * y + (n + s) * y * y
            length = x * x + y * y
            out[row, column] = _f32(0) if length == 0 else scale * bend / length


@_kernel
def _ruggedness(block: Block, out: Block) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            n, ne, e, se, s, sw, w, nw = _rises(block, row, column)
            sides, corners = n * n + e * e + s * s + w * w, ne * ne + se * se + sw * sw + nw * nw
            out[row, column] = np.sqrt(sides + corners)
