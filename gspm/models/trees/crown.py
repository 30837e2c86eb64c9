"""Lays flat trees out for the kernel, whose docstring explains crowns, exits and digits."""

import numpy as np

from gspm.models.memory import aligned
from gspm.models.trees.kernel import CROWN_SPLITS, FANOUT, Program


def lay_out(
    starts: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    value: np.ndarray,
) -> Program:
    """Return the kernel's program for sound trees, given as in `FlatTrees`."""
    roots, node = starts[:-1].astype(np.intp), np.arange(len(value))
    tree = np.repeat(np.arange(len(roots)), np.diff(starts))
    is_split = children[:, 0] != node
    in_crown = is_split & (node - roots[tree] < CROWN_SPLITS)
    split = np.flatnonzero(in_crown)
    crowns = np.searchsorted(split, starts)

    first, width = _exit_ranges(roots, children, in_crown)
    exits = np.flatnonzero((width > 0) & ~in_crown)
    exit_node = np.empty(len(exits), np.uint32)
    exit_node[crowns[tree[exits]] + tree[exits] + first[exits]] = exits

    inputs, slot, rank, thresholds = _rank_thresholds(feature[split], threshold[split])
    digit_bits = (thresholds.shape[1].bit_length() + 1) // 2
    radix = 2**digit_bits
    table = slot * (2 * radix + 1)
    high, low = table + radix + rank // radix, table + rank % radix
    bounds = first[split], first[children[split, 1]], first[split] + width[split]
    return Program(
        inputs,
        *_search_trees(thresholds),
        digit_bits,
        crowns,
        np.column_stack([high, low, *bounds]).astype(np.uint32),
        np.bincount(tree[is_split & ~in_crown], minlength=len(roots)) == 0,
        exit_node,
        value[exit_node],
        *(np.array(part, order="C") for part in (feature, threshold, children, value)),
    )


def _exit_ranges(
    roots: np.ndarray, children: np.ndarray, in_crown: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's first exit and its number of exits; zeros below the exits."""
    first, width = np.zeros((2, len(children)), np.intp)
    levels, reached = [], roots
    while len(reached):
        width[reached] = 1
        levels.append(reached[in_crown[reached]])
        reached = children[levels[-1]].ravel()
    left, right = children.T
    for parents in reversed(levels):
        width[parents] = width[left[parents]] + width[right[parents]]
    for parents in levels:
        first[left[parents]] = first[parents]
        first[right[parents]] = first[parents] + width[left[parents]]
    return first, width


def _rank_thresholds(feature: np.ndarray, threshold: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the features in use, each split's place among them and its threshold's rank from 1,
    and a row of sorted thresholds for each feature, padded with infinity.
    """
    inputs, slot = np.unique(feature.astype(np.intp), return_inverse=True)
    rank, distinct = np.empty_like(slot), []
    for index in range(len(inputs)):
        own = np.flatnonzero(slot == index)
        values, rank[own] = np.unique(threshold[own], return_inverse=True)
        distinct.append(values)
    table = np.full((len(inputs), max(map(len, distinct), default=0)), np.inf, np.float32)
    for row, values in zip(table, distinct, strict=True):
        row[: len(values)] = values
    return inputs, slot, rank + 1, table


def _search_trees(thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Stack levels of keys, each holding the last key of every group in the level below."""
    # Each level ends in infinity, which is below no value, so a search cannot run off its end.
    levels = [_pad(thresholds, FANOUT - thresholds.shape[1] % FANOUT)]
    while levels[0].shape[1] > FANOUT:
        lasts = levels[0][:, FANOUT - 1 :: FANOUT]
        levels.insert(0, _pad(lasts, -lasts.shape[1] % FANOUT))
    groups = np.cumsum([0, *(level.shape[1] // FANOUT for level in levels)])
    keys = aligned((len(thresholds), groups[-1] * FANOUT), np.float32)
    return np.concatenate(levels, axis=1, out=keys), groups[:-1]


def _pad(keys: np.ndarray, count: int) -> np.ndarray:
    return np.pad(keys, [(0, 0), (0, count)], constant_values=np.inf)
