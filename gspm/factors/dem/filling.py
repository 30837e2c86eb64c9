"""Exact depression filling of a grid of any size (Barnes 2016, doi:10.1016/j.cageo.2016.07.001).

Fill each tile as far as its rim, flood the graph of all rim cells, then correct each tile.
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from gspm.terrain.fill import Passes, fill_to_rim, raise_to, spill
from gspm.tiles import GridArray, Runner, Store, Tile
from gspm.tiles.store import Writable

# Enough for pure noise, which has a pit in every ninth cell.
_BYTES_PER_CELL = 40
_OUTSIDE_CELL = -1


def fill_depressions(elevation: GridArray, runner: Runner, store: Store) -> GridArray:
    """Raise each cell to the lowest level from which water reaches an edge or nodata."""

    def build(filled: Writable) -> None:
        tiles = runner.tiles(elevation.shape, _BYTES_PER_CELL, largest=2**23)
        with store.scratch("fill exits", elevation.shape, np.int32) as exits:
            graphs = runner.map(partial(_fill_tile, elevation, filled, exits), tiles, "Filling")
            levels = _exit_levels(graphs)
            runner.map(partial(_correct_tile, filled, exits), zip(tiles, levels, strict=True))

    return store.array("filled", elevation.key, elevation.shape, np.float32, build)


def _fill_tile(
    elevation: GridArray, filled: Writable, exits: Writable, tile: Tile
) -> tuple[NDArray[np.int64], Passes]:
    """Returns the grid cell of each exit, and the passes between the exits."""
    # Neighbouring windows share a row or a column, and reach past the edges of the grid.
    top, left = tile.top or -1, tile.left or -1
    window = Tile(top, tile.bottom + 1, left, tile.right + 1)
    block = elevation.read_beyond(window)
    rows, columns = window.rim()
    rim = np.unique((rows - top) * block.shape[1] + columns - left)
    rim = rim[~np.isnan(block.ravel()[rim])]
    labels, passes = fill_to_rim(block, rim)
    filled[tile.slices] = block[tile.within(window)]
    if rim.size:
        exits[tile.slices] = labels[tile.within(window)]
    rows, columns = np.divmod(rim, block.shape[1])
    cells = (rows + top) * elevation.shape[1] + columns + left
    return np.concatenate([[_OUTSIDE_CELL], cells]), passes


def _exit_levels(graphs: list[tuple[NDArray[np.int64], Passes]]) -> list[NDArray[np.float32]]:
    """Join the tiles' graphs at the cells that they share, and flood the whole from outside."""
    cells, numbers = np.unique(np.concatenate([own for own, _ in graphs]), return_inverse=True)
    nodes = np.split(numbers.astype(np.int32), np.cumsum([own.size for own, _ in graphs[:-1]]))
    renumbered = [
        (node[passes.first], node[passes.second], passes.height)
        for node, (_, passes) in zip(nodes, graphs, strict=True)
    ]
    whole = Passes(*map(np.concatenate, zip(*renumbered, strict=True)))
    levels, _, _ = spill(whole, cells.size, exits=1)
    return [levels[node] for node in nodes]


def _correct_tile(filled: Writable, exits: Writable, job: tuple[Tile, NDArray]) -> None:
    tile, levels = job
    if levels.size > 1:
        block = filled.read_beyond(tile)
        raise_to(block, np.ascontiguousarray(exits.read(tile)), levels.copy())
        filled[tile.slices] = block
