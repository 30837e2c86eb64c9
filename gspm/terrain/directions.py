"""Where water goes from each cell of a filled DEM.

A cell's *receivers* are one byte, with a bit for each neighbour, clockwise from north. A cell with
none is an outlet: it lies on the edge of the data and has no lower neighbour.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gspm.terrain.surface import Block

Receivers = NDArray[np.uint8]
Steps = NDArray[np.int32]

NEIGHBOURS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
"""Rows down and columns across to the neighbour of each bit."""

DIAGONALS = 0b10101010
UNREACHED = np.iinfo(np.int32).max

_DOWN, _ACROSS = np.array(NEIGHBOURS).T.copy() + 1
_kernel = njit(nogil=True, cache=True)


def offsets(columns: int) -> NDArray[np.int64]:
    """The change of flat index towards each neighbour."""
    return np.array([down * columns + across for down, across in NEIGHBOURS])


def cross_flats(steps: Steps, filled: Block) -> None:
    """Count, in place, the steps from each flat cell to the nearest way out of its flat.

    `steps` comes in holding `UNREACHED` or the length of a known route, and can only fall. The
    outermost cells are left as they are. This is the gradient towards lower ground of Garbrecht
    and Martz (1997), doi:10.1016/S0022-1694(96)03138-1.
    """
    flat = np.zeros(filled.shape, np.bool_)
    _mark_flats(filled, steps, flat)
    cells, around = np.flatnonzero(flat), offsets(filled.shape[1])
    offers = np.empty(cells.size, np.int32)
    _best_offers(cells, filled.ravel(), around, steps.ravel(), offers)
    better = np.flatnonzero(offers < steps.ravel()[cells])
    better = better[np.argsort(offers[better])]
    seeds, offers, queue = cells[better], offers[better], np.empty(cells.size, np.int32)
    steps.ravel()[seeds] = offers
    _spread(seeds, offers, flat.ravel(), around, queue, steps.ravel())


def receivers(filled: Block, steps: Steps) -> Receivers:
    """Every lower neighbour; on a flat, every neighbour that is nearer to the way out.

    The arguments have one more cell on each side than the result.
    """
    out = np.empty((filled.shape[0] - 2, filled.shape[1] - 2), np.uint8)
    _receivers(filled, steps, out)
    return out


def steepest(filled: Block, candidates: Receivers) -> Receivers:
    """Keep only the steepest receiver: the D8 of O'Callaghan and Mark (1984).

    The arguments have one more cell on each side than the result.
    """
    out = np.empty((filled.shape[0] - 2, filled.shape[1] - 2), np.uint8)
    _steepest(filled, candidates, out)
    return out


@_kernel
def _mark_flats(filled: Block, steps: Steps, flat: NDArray[np.bool_]) -> None:
    for row in range(filled.shape[0] - 2):
        for column in range(filled.shape[1] - 2):
            centre, closed = filled[row + 1, column + 1], True
            for bit in range(8):
                closed &= filled[row + _DOWN[bit], column + _ACROSS[bit]] >= centre
            flat[row + 1, column + 1] = closed
            steps[row + 1, column + 1] *= closed


@_kernel
def _best_offers(
    cells: NDArray[np.int64], filled: Block, around: NDArray[np.int64], steps: Steps, offers: Steps
) -> None:
    """The shortest route from each cell through a neighbour at the same level."""
    for index, cell in enumerate(cells):
        best = np.int64(UNREACHED)
        for offset in around:
            other = np.uint64(cell + offset)
            best = min(best, steps[other] + (1 if filled[other] == filled[cell] else UNREACHED))
        offers[index] = best


@_kernel
def _spread(
    seeds: NDArray[np.int64],
    seed_steps: Steps,
    flat: NDArray[np.bool_],
    around: NDArray[np.int64],
    queue: NDArray[np.int32],
    steps: Steps,
) -> None:
    """Breadth first, with each seed joining when the front has come as far as it has."""
    head = tail = used = 0
    while used < seeds.size or head < tail:
        if head == tail or (used < seeds.size and seed_steps[used] <= steps[queue[head]]):
            cell = seeds[used]
            used += 1
        else:
            cell = queue[head]
            head += 1
        further = steps[cell] + 1
        for offset in around:
            if flat[cell + offset] & (further < steps[cell + offset]):
                steps[cell + offset], queue[tail] = further, cell + offset
                tail += 1


@_kernel
def _receivers(filled: Block, steps: Steps, out: Receivers) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            centre, away, bits = filled[row + 1, column + 1], steps[row + 1, column + 1], 0
            for bit in range(8):
                there = row + _DOWN[bit], column + _ACROSS[bit]
                nearer = (filled[there] == centre) & (steps[there] < away)
                bits |= ((filled[there] < centre) | nearer) << bit
            out[row, column] = bits


@_kernel
def _steepest(filled: Block, candidates: Receivers, out: Receivers) -> None:
    for row in range(out.shape[0]):
        for column in range(out.shape[1]):
            centre, bits = filled[row + 1, column + 1], candidates[row + 1, column + 1]
            best, chosen = np.float32(0), 0
            for bit in range(8):
                drop = centre - filled[row + _DOWN[bit], column + _ACROSS[bit]]
                drop = drop if drop > 0 else np.float32(1)
                fall = drop * np.float32(0.5**0.5 if bit % 2 else 1)
                better = (bits & (1 << bit) != 0) & (fall > best)
                best, chosen = (fall, 1 << bit) if better else (best, chosen)
            out[row, column] = chosen
