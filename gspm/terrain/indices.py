"""Indices that combine the surface with the flow over it."""

import numpy as np

from gspm.terrain.directions import NEIGHBOURS
from gspm.terrain.surface import FLAT_ASPECT, Block

_LEAST_GRADIENT = 0.001


def wetness(accumulation: Block, gradient: Block, spacing: float) -> Block:
    """Topographic wetness index, ln(a / max(tan b, 0.001)), with a = cells x spacing in metres.

    Beven and Kirkby (1979), doi:10.1080/02626667909491834.
    """
    return np.log(accumulation * spacing / np.maximum(gradient, _LEAST_GRADIENT))


def stream_power(accumulation: Block, gradient: Block, spacing: float) -> Block:
    """Stream power index, a tan b, in metres.

    Moore, Grayson and Ladson (1991), doi:10.1002/hyp.3360050103.
    """
    return accumulation * spacing * gradient


def convergence(aspect: Block) -> Block:
    """Convergence index (Koethe and Lehmeier 1996): -100 in a pit, 0 on a plane, 100 on a peak.

    It is the mean angle between each neighbour's aspect and its bearing to the centre, less 90
    degrees, in per cent of 90. Flat and missing neighbours are neutral. `aspect` has one more
    cell on each side than the result.
    """
    rows, columns = aspect.shape[0] - 2, aspect.shape[1] - 2
    facing = np.where(aspect == FLAT_ASPECT, np.float32(np.nan), aspect)
    total = aspect[1:-1, 1:-1] * 0
    for number, (down, across) in enumerate(NEIGHBOURS):
        neighbour = facing[1 + down : 1 + down + rows, 1 + across : 1 + across + columns]
        turn = np.abs(np.abs(neighbour - 45 * number) - 180) - 90
        total += np.where(np.isnan(turn), 0, turn)
    return total * (100 / (8 * 90))
