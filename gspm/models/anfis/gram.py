"""The normal equations of the consequents, without ever forming their design matrix.

The column for rule r and term j is strength_r * x_j. An entry of the Gram matrix is therefore
symmetric in its two rules and, separately, in its two terms: only a quarter of them differ.
"""

from functools import lru_cache

import numpy as np
from numba import njit

from gspm.models.memory import aligned

TILE = 4  # 4 x 4 running sums fit in the vector registers


def gram_matrix(
    blocks: np.ndarray, strengths: np.ndarray, weights: np.ndarray, terms: int
) -> np.ndarray:
    """Return the weighted Gram matrix, in float64, over the last `terms` lines of `blocks`."""
    first, second, places = _layout(strengths.shape[1], terms)
    sums = np.zeros((len(first) // TILE, terms, terms + TILE, TILE))
    pairs = aligned((TILE, blocks.shape[2]), blocks.dtype)
    _add_products(blocks, strengths, np.ascontiguousarray(weights), first, second, pairs, sums)
    return sums.take(places)


@lru_cache(maxsize=4)
def _layout(rules: int, terms: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the pairs of rules, padded to whole tiles, and each entry's place among the sums."""
    first, second = np.triu_indices(rules)
    pair = np.empty((rules, rules), np.intp)
    pair[first, second] = pair[second, first] = np.arange(len(first))
    j, k = np.sort(np.indices((terms, terms)), axis=0)
    tile, lane = np.divmod(pair[:, None, :, None], TILE)
    places = ((tile * terms + j[:, None]) * (terms + TILE) + k[:, None]) * TILE + lane
    padding = (0, -len(first) % TILE)
    return np.pad(first, padding), np.pad(second, padding), places.reshape(rules * terms, -1)


@njit(nogil=True, cache=True, fastmath={"contract", "reassoc", "nsz"})
def _add_products(
    blocks: np.ndarray,
    strengths: np.ndarray,
    weights: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
) -> None:
    real = blocks.dtype.type
    terms, last, width = sums.shape[1], blocks.shape[1] - 1, blocks.shape[2]
    skipped = last + 1 - terms
    for b in range(len(blocks)):
        x = blocks[b]
        for tile in range(len(sums)):
            for lane in range(TILE):
                r, s = first[TILE * tile + lane], second[TILE * tile + lane]
                for i in range(width):
                    pairs[lane, i] = weights[b, i] * strengths[b, r, i] * strengths[b, s, i]
            for j in range(terms):
                for k in range(j, terms, TILE):
                    own, k0 = skipped + j, skipped + k
                    k1, k2, k3 = min(k0 + 1, last), min(k0 + 2, last), min(k0 + 3, last)
                    a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = real(0)
                    c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = real(0)
                    for i in range(width):
                        p0, p1, p2, p3 = pairs[0, i], pairs[1, i], pairs[2, i], pairs[3, i]
                        v = x[own, i] * x[k0, i]
                        a0, a1, a2, a3 = a0 + v * p0, a1 + v * p1, a2 + v * p2, a3 + v * p3
                        v = x[own, i] * x[k1, i]
                        b0, b1, b2, b3 = b0 + v * p0, b1 + v * p1, b2 + v * p2, b3 + v * p3
                        v = x[own, i] * x[k2, i]
                        c0, c1, c2, c3 = c0 + v * p0, c1 + v * p1, c2 + v * p2, c3 + v * p3
                        v = x[own, i] * x[k3, i]
                        d0, d1, d2, d3 = d0 + v * p0, d1 + v * p1, d2 + v * p2, d3 + v * p3
                    found = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3)
                    for place in range(TILE * TILE):
                        sums[tile, j, k + place // TILE, place % TILE] += found[place]
