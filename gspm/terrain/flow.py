"""What travels along the flow: area downstream, and the level of the stream back upstream.

Both kernels take a block in which some cells are known, and work out in place every other cell
that the block decides. The rest stay unknown, for a later call with more known cells.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gspm.terrain.directions import NEIGHBOURS, Receivers, offsets
from gspm.terrain.surface import Block

Flow = NDArray[np.int64]

CELL = 2**26
"""One cell's area in units of flow. Integers add up to the same sum in any order."""

UNKNOWN = np.iinfo(np.int64).max

_EXPONENT = 1.1
_DOWN, _ACROSS = np.array(NEIGHBOURS).T.copy() + 1
_LOWEST_BIT = np.array([max(0, (bits & -bits).bit_length() - 1) for bits in range(256)], np.uint8)
# drop ** 1.1 is drop times a factor for its float32 exponent and one for its first 12 bits of
# mantissa: several times quicker than a power, and within 0.002 % of it.
_BY_EXPONENT = 2.0 ** ((np.arange(256) - 127) * (_EXPONENT - 1))
_BY_MANTISSA = ((1 + (np.arange(4096) + 0.5) / 4096) ** (_EXPONENT - 1)).astype(np.float32)
_BY_LENGTH = np.hypot(*np.array(NEIGHBOURS).T) ** -_EXPONENT
_WAITING_FOR_NONE = 128
_kernel = njit(nogil=True, cache=True, error_model="numpy")


def accumulate(flow: Flow, receivers: Receivers, filled: Block | None = None) -> None:
    """Accumulate area in place, sharing it among receivers in proportion to gradient ** 1.1.

    Freeman (1991), doi:10.1016/0098-3004(91)90048-I. With one receiver a cell this is D8, and
    `filled` is not needed. The outer two rings of `flow` are left as they are.
    """
    heights = np.empty(0, np.float32) if filled is None else filled.ravel()
    unknown = np.zeros(flow.shape, np.bool_)
    np.equal(flow[2:-2, 2:-2], UNKNOWN, out=unknown[2:-2, 2:-2])
    waiting = np.zeros(flow.shape, np.uint8)
    _count_donors(receivers, unknown, flow, waiting)
    stack, weights = np.empty(flow.size + 1, np.uint32), np.empty(8)
    around = offsets(flow.shape[1])
    _pass_down(receivers.ravel(), heights, around, waiting.ravel(), stack, weights, flow.ravel())


def trace_to_streams(
    levels: Block, directions: Receivers, streams: NDArray[np.bool_], filled: Block
) -> None:
    """Give each cell, in place, the elevation at which its D8 path meets a stream or an outlet.

    This is the reference of the height above nearest drainage (Renno et al. 2008,
    doi:10.1016/j.rse.2008.03.018). Unknown cells are infinite.
    """
    np.copyto(levels, filled, where=streams | (directions == 0))
    for edge in (levels[0], levels[-1], levels[:, 0], levels[:, -1]):
        edge[edge == np.inf] = -np.inf
    _trace(directions.ravel(), offsets(levels.shape[1])[_LOWEST_BIT], levels.ravel())
    levels[levels == -np.inf] = np.inf


@_kernel
def _count_donors(
    receivers: Receivers, unknown: NDArray[np.bool_], flow: Flow, waiting: NDArray[np.uint8]
) -> None:
    """Count each unknown cell's donors, and mark the cells that can pass their flow on at once."""
    for row in range(flow.shape[0] - 2):
        for column in range(flow.shape[1] - 2):
            here = row + 1, column + 1
            donors, unknown_bits = 0, 0
            for bit in range(8):
                there = row + _DOWN[bit], column + _ACROSS[bit]
                donors += receivers[there] >> (bit + 4) % 8 & 1
                unknown_bits |= unknown[there] << bit
            awaited = (flow[here] != UNKNOWN) & (receivers[here] & unknown_bits != 0)
            ready = donors == 0 if unknown[here] else awaited
            waiting[here] = _WAITING_FOR_NONE if ready else donors * unknown[here]
        for column in range(flow.shape[1]):
            flow[row + 1, column] = CELL if unknown[row + 1, column] else flow[row + 1, column]


@njit(forceinline=True)
def _weight(drop: np.float32, bit: int) -> float:
    drop = drop if drop > 0 else np.float32(1)
    pattern = np.float32(drop).view(np.uint32)
    scale = _BY_EXPONENT[np.uint8(pattern >> 23)] * _BY_MANTISSA[pattern >> 11 & 4095]
    return drop * scale * _BY_LENGTH[bit]


@_kernel
def _pass_down(
    receivers: Receivers,
    filled: Block,
    around: NDArray[np.int64],
    waiting: NDArray[np.uint8],
    stack: NDArray[np.uint32],
    weights: NDArray[np.float64],
    flow: Flow,
) -> None:
    for start in range(flow.size):
        if waiting[start] != _WAITING_FOR_NONE:
            continue
        waiting[start], stack[0], top = 0, start, 1
        while top:
            top -= 1
            cell = stack[np.uint64(top)]
            bits, left = np.int64(receivers[cell]), flow[cell]
            share_per_weight = 0.0
            if bits & (bits - 1):
                rest, total = bits, 0.0
                while rest:
                    bit = _LOWEST_BIT[np.uint8(rest)]
                    weight = _weight(filled[cell] - filled[np.uint64(cell + around[bit])], bit)
                    weights[bit], total, rest = weight, total + weight, rest & (rest - 1)
                share_per_weight = left / total
            while bits:
                bit = _LOWEST_BIT[np.uint8(bits)]
                bits &= bits - 1
                # The last receiver takes what rounding has left, so that no area is lost.
                share = np.int64(weights[bit] * share_per_weight) if bits else left
                left -= share
                target = np.uint64(cell + around[bit])
                donors = waiting[target]
                if 0 < donors < _WAITING_FOR_NONE:
                    flow[target] += share
                    waiting[target] = donors - 1
                    stack[np.uint64(top)] = target
                    top += donors == 1
    for cell in range(flow.size):
        flow[cell] = UNKNOWN if waiting[cell] else flow[cell]


@_kernel
def _trace(directions: Receivers, step: NDArray[np.int64], levels: Block) -> None:
    for start in range(levels.size):
        end = start
        while levels[np.uint64(end)] == np.inf:
            end += step[directions[np.uint64(end)]]
        cell = start
        while cell != end:
            levels[np.uint64(cell)] = levels[np.uint64(end)]
            cell += step[directions[np.uint64(cell)]]
