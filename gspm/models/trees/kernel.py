"""The compiled predictor of flat trees."""

import numpy as np
from numba import njit

BLOCK = 512


@njit(nogil=True, cache=True)
def add_leaves(
    columns: np.ndarray,
    start: int,
    stop: int,
    starts: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add every tree's leaf to the totals of rows `start` to `stop`."""
    nodes = np.empty(BLOCK, np.uint32)
    rows = np.empty(BLOCK, np.uint64)
    for first in range(start, stop, BLOCK):
        for root in starts[:-1]:
            walking = min(BLOCK, stop - first)
            for slot in range(walking):
                nodes[slot], rows[slot] = root, first + slot
            while walking:
                kept = np.uint64(0)
                for slot in range(walking):
                    node, row = nodes[slot], rows[slot]
                    child = children[node, np.uint8(columns[feature[node], row] > threshold[node])]
                    totals[row] += value[node]
                    nodes[kept], rows[kept] = child, row
                    kept += np.uint64(child != node)
                walking = np.int64(kept)
