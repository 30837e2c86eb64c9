"""Exact depression filling, from the graph of pit basins instead of a queue of cells.

Each cell points at its lowest neighbour. The cells that lead to one pit form a basin, and
Kruskal's algorithm over the passes between basins finds the level at which each spills
(Cordonnier, Bovy and Braun 2019, doi:10.5194/esurf-7-549-2019). A block is filled as far as its
rim; what lies beyond is left to a small graph of the rim cells, which is solved in the same way
(Barnes 2016, doi:10.1016/j.cageo.2016.07.001).
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gspm.terrain.surface import Block

Labels = NDArray[np.int32]

OUTSIDE = 0
"""The node for nodata, where water leaves the grid."""

_RECENT_PAIRS = 2**14
_kernel = njit(nogil=True, cache=True)


class Passes(NamedTuple):
    """A graph: water crosses between nodes `first` and `second` at `height`."""

    first: Labels
    second: Labels
    height: Block

    def take(self, indices: NDArray[np.int64]) -> "Passes":
        return Passes(self.first[indices], self.second[indices], self.height[indices])


def fill_to_rim(block: Block, rim: NDArray[np.int64]) -> tuple[Labels, Passes]:
    """Fill a block in place, as though water could leave at its rim and at nodata.

    Parameters
    ----------
    rim : array
        Distinct flat indices of the outermost cells that are not NaN. They are exits 1, 2, ...

    Returns
    -------
    exits : array
        The exit through which each cell spills.
    passes : Passes
        The lowest passes that join the exits.
    """
    labels = np.full(block.shape, ~OUTSIDE, np.int32)
    _point_downhill(block, labels)
    labels.ravel()[rim] = ~np.arange(1, rim.size + 1)
    basins = _label_basins(labels.ravel(), rim.size + 1)
    levels, exits, between_exits = spill(_passes(block, labels), basins, rim.size + 1)
    raise_to(block, labels, levels)
    _relabel(labels.ravel(), exits)
    return labels, between_exits


def spill(passes: Passes, nodes: int, exits: int) -> tuple[Block, Labels, Passes]:
    """Flood a graph whose first nodes are exits.

    Returns the level at which each node spills, the exit that it then reaches, and the lowest
    passes that join the exits.
    """
    levels = np.full(nodes, -np.inf, np.float32)
    parents, members, reached = np.tile(np.arange(nodes, dtype=np.int32), (3, 1))
    lowest_first = passes.take(np.argsort(passes.height))
    joins = _kruskal(*lowest_first, exits, parents, members, reached, levels)
    return levels, reached, lowest_first.take(np.arange(joins))


@_kernel
def raise_to(block: Block, labels: Labels, levels: Block) -> None:
    """Raise each cell, in place, to the level of its label."""
    for row in range(block.shape[0]):
        for column in range(block.shape[1]):
            level, height = levels[np.uint32(labels[row, column])], block[row, column]
            block[row, column] = level if level > height else height


def _passes(block: Block, labels: Labels) -> Passes:
    sides = (labels[:, :-1], labels[:, 1:]), (labels[:-1], labels[1:])
    corners = (labels[:-1, :-1], labels[1:, 1:]), (labels[:-1, 1:], labels[1:, :-1])
    room = 1 + sum(np.count_nonzero(one != other) for one, other in (*sides, *corners))
    first, second = np.empty((2, room), np.int32)
    height = np.empty(room, np.float32)
    recent = np.zeros(_RECENT_PAIRS, np.int64)
    borders = np.empty(block.shape[1], np.int64)
    count = _find_passes(block, labels, recent, borders, first, second, height)
    return Passes(first[:count], second[:count], height[:count])


@njit(forceinline=True)
def _depth(height: np.float32) -> np.float32:
    return height if height == height else np.float32(-np.inf)


@_kernel
def _point_downhill(block: Block, targets: Labels) -> None:
    """Ties go to the earliest cell, so that flats make no loops and few pits."""
    rows, columns = block.shape
    for row in range(rows - 2):
        for column in range(columns - 2):
            lowest, step = np.float32(np.inf), 0
            for down in range(3):
                for across in range(3):
                    height = _depth(block[row + down, column + across])
                    step = down * columns + across if height < lowest else step
                    lowest = height if height < lowest else lowest
            known = block[row + 1, column + 1] == block[row + 1, column + 1]
            targets[row + 1, column + 1] = row * columns + column + step if known else ~OUTSIDE


@_kernel
def _label_basins(targets: Labels, count: int) -> int:
    """Turn pointers into basin numbers. Until the end, a number is held as its complement."""
    for start in range(targets.size):
        cell = np.uint32(start)
        label = targets[cell]
        while label >= 0 and label != cell:
            cell = np.uint32(label)
            label = targets[cell]
        if label >= 0:
            label = targets[cell] = np.int32(~count)
            count += 1
        following = np.int32(start)
        while following >= 0:
            cell = np.uint32(following)
            following, targets[cell] = targets[cell], label
    for index in range(targets.size):
        targets[index] = ~targets[index]
    return count


@_kernel
def _find_passes(
    block: Block,
    labels: Labels,
    recent: NDArray[np.int64],
    borders: NDArray[np.int64],
    first: Labels,
    second: Labels,
    heights: Block,
) -> int:
    """List the passes between basins. `recent` merges most repeats, and the rest do no harm."""
    rows, columns = block.shape
    first[0], second[0], heights[0], count = OUTSIDE, OUTSIDE, 0, 1
    for row in range(rows):
        for down, across in ((0, 1), (1, -1), (1, 0), (1, 1)):
            if row + down == rows:
                continue
            start, stop = max(0, -across), columns - max(0, across)
            these, those = labels[row, start:stop], labels[row + down, start + across :]
            found = 0
            for column in range(these.size):
                borders[np.uint64(found)] = column
                found += these[column] != those[column]
            for index in range(found):
                column = borders[index]
                one, other = min(these[column], those[column]), max(these[column], those[column])
                here = _depth(block[row, start + column])
                there = _depth(block[row + down, start + across + column])
                # Adding zero turns -0.0 into 0.0, or a tie would decide the result's bits.
                height = max(here, there) + np.float32(0)
                slot = (one * 40503 + other) & (_RECENT_PAIRS - 1)
                known = recent[slot]
                if first[known] == one and second[known] == other:
                    heights[known] = min(heights[known], height)
                else:
                    first[count], second[count], heights[count] = one, other, height
                    recent[slot] = count
                    count += 1
    return count


@njit(forceinline=True)
def _root(parents: Labels, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@_kernel
def _kruskal(
    first: Labels,
    second: Labels,
    heights: Block,
    exits: int,
    parents: Labels,
    members: Labels,
    reached: Labels,
    levels: Block,
) -> int:
    """Merge sets, lowest pass first, and move the passes that join exits to the front.

    A set's root is its smallest node, so it is an exit if the set has one. Until then `members`
    links the set's nodes in a ring.
    """
    joins = 0
    for index in range(heights.size):
        one, other = _root(parents, first[index]), _root(parents, second[index])
        root, joined = min(one, other), max(one, other)
        parents[joined] = root
        if root == joined:
            continue
        if joined < exits:
            first[joins], second[joins], heights[joins] = root, joined, heights[index]
            joins += 1
        elif root < exits:
            while reached[joined] != root:
                reached[joined], levels[joined] = root, heights[index]
                joined = members[joined]
        else:
            members[root], members[joined] = members[joined], members[root]
    return joins


@_kernel
def _relabel(labels: Labels, table: Labels) -> None:
    for index in range(labels.size):
        labels[index] = table[np.uint32(labels[index])]
