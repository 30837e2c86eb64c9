"""Find the sea in a DEM that stores it as zero."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gspm import journal
from gspm.terrain.surface import Block
from gspm.tiles import DerivedArray, GridArray, Runner, Store, Tile
from gspm.tiles.store import Writable

SEA_AREA = 1e6
"""The least area, in square metres, of zeros that count as sea."""

_BYTES_PER_CELL = 32


class _Patches(NamedTuple):
    """The connected patches of zeros in one tile. Patch 0 is all other cells."""

    cells: NDArray[np.int64]
    on_edge: NDArray[np.bool_]
    seam_cells: NDArray[np.int64]
    seam_patches: NDArray[np.int32]


def mask_sea(
    raw: GridArray, cell_area: float, runner: Runner, store: Store, min_area: float = SEA_AREA
) -> GridArray:
    """Turn the sea into nodata, and say so. A `min_area` of zero keeps it.

    The sea is every 8-connected patch of cells that are exactly zero, that touches the edge of
    the grid or nodata, and that covers `min_area` square metres. Resampling blurs exact zeros, so
    give the DEM as it was read.
    """
    if not min_area:
        return raw

    def build(sea: Writable) -> dict[str, int]:
        tiles = runner.tiles(raw.shape, _BYTES_PER_CELL)
        found = runner.map(partial(_survey, raw), tiles, "Looking for sea")
        wet = [(tile, patches) for tile, patches in zip(tiles, found, strict=True) if patches]
        if not wet:
            return {"cells": 0}
        verdicts = _judge([patches for _, patches in wet], min_area / cell_area)
        jobs = [(tile, is_sea) for (tile, _), is_sea in zip(wet, verdicts, strict=True)]
        return {"cells": sum(runner.map(partial(_mark, raw, sea), jobs))}

    sea = store.array("sea", [raw.key, cell_area, min_area], raw.shape, np.bool_, build)
    # A DEM of nothing but zeros has no coast: it is a plain.
    if (cells := sea.facts["cells"]) in (0, raw.shape[0] * raw.shape[1]):
        return raw
    journal.note(
        f"{cells:,} cells of the DEM ({cells * cell_area / 1e6:,.1f} km²) are exactly 0 and reach "
        "its edge or its nodata: masked as sea. Set terrain.sea_area = 0 to keep them."
    )
    return DerivedArray(_without, [raw, sea])


def _label(block: Block) -> tuple[NDArray[np.int32], int]:
    from scipy import ndimage

    return ndimage.label(block == 0, structure=np.ones((3, 3)))


def _survey(raw: GridArray, tile: Tile) -> _Patches | None:
    window = tile.padded(1)
    block = raw.read_beyond(window)
    if block[1:-1, 1:-1].all():
        return None
    labels, count = _label(block)
    beside = np.isnan(block)
    beside = beside[:-2] | beside[1:-1] | beside[2:]
    beside = beside[:, :-2] | beside[:, 1:-1] | beside[:, 2:]
    own = labels[1:-1, 1:-1]
    cells = np.bincount(own[own > 0], minlength=count + 1)
    on_edge = np.bincount(own[beside], minlength=count + 1) > 0
    rows, columns = np.concatenate([tile.rim(), window.rim()], axis=1)
    patches = labels[rows - window.top, columns - window.left]
    seam = patches > 0
    return _Patches(cells, on_edge, (rows * raw.shape[1] + columns)[seam], patches[seam])


def _judge(tiles: list[_Patches], least_cells: float) -> list[NDArray[np.bool_]]:
    """Join the patches that share a cell on a seam, and say which are sea."""
    from scipy.sparse import coo_array, csgraph

    starts = np.cumsum([0, *(tile.cells.size for tile in tiles)])
    cells, on_edge, seam_cells, _ = map(np.concatenate, zip(*tiles, strict=True))
    patches = np.concatenate([t.seam_patches + at for t, at in zip(tiles, starts, strict=False)])
    _, first, same = np.unique(seam_cells, return_index=True, return_inverse=True)
    links = coo_array((np.ones(patches.size), (patches, patches[first][same])), (cells.size,) * 2)
    _, body = csgraph.connected_components(links, directed=False)
    is_sea = (np.bincount(body, cells) >= least_cells) & (np.bincount(body, on_edge) > 0)
    return np.split(is_sea[body], starts[1:-1])


def _mark(raw: GridArray, sea: Writable, job: tuple[Tile, NDArray[np.bool_]]) -> int:
    tile, is_sea = job
    if not is_sea.any():
        return 0
    labels, _ = _label(raw.read_beyond(tile.padded(1)))
    marked = sea[tile.slices] = is_sea[labels[1:-1, 1:-1]]
    return int(marked.sum())


def _without(elevation: Block, sea: NDArray[np.bool_]) -> Block:
    return np.where(sea, np.float32(np.nan), elevation)
