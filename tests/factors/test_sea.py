import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gspm import journal
from gspm.factors.dem.sea import mask_sea
from gspm.tiles import MemoryArray, Runner, Store

HECTARE = 1e4


def coast():
    """Heights, and which of their zeros are sea when that takes 100 cells."""
    heights, sea = np.ones((60, 70), np.float32), np.zeros((60, 70), bool)
    sea[:, :2] = True  # along the edge
    sea[np.arange(10, 20), np.arange(2, 12)] = True  # a creek that is joined only by corners
    heights[42:45, 40:45] = np.nan
    sea[45:56, 35:46] = True  # beside nodata
    heights[sea] = 0
    heights[5:25, 30:50] = 0  # a wide plain inland
    heights[:9, 59:] = 0  # on the edge, but one cell too small
    heights[30:40, 5:20] = -2  # a polder
    return heights, sea


@pytest.mark.parametrize("tile_shape", [None, (7, 11), (45, 2), (1, 70)])
def test_only_large_zeros_that_reach_the_edge_are_sea(tile_shape):
    heights, sea = coast()
    with Runner(tile_shape=tile_shape) as runner:
        land = mask_sea(MemoryArray(heights), HECTARE, runner, Store())
    assert_array_equal(land, np.where(sea, np.nan, heights))


def test_the_mask_is_announced_again_when_it_is_reused(tmp_path):
    heights, sea = coast()
    for _ in range(2):
        with journal.recording() as record, Runner() as runner:
            mask_sea(MemoryArray(heights), HECTARE, runner, Store(tmp_path))
        assert f"{sea.sum()} cells" in record.notes[0]


def test_the_sea_can_be_kept():
    raw = MemoryArray(coast()[0])
    with Runner() as runner:
        assert mask_sea(raw, HECTARE, runner, Store(), min_area=0) is raw
