import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.ndimage import distance_transform_edt

from gspm.factors.distance import distance_to
from gspm.tiles import MemoryArray, Runner, Store


def measured(mask, rows):
    with Runner(tile_shape=(rows, 1)) as runner:
        return np.asarray(distance_to(MemoryArray(mask), 30.0, "distance", runner, Store()))


@given(st.integers(0, 999), st.sampled_from([0, 0.002, 0.05, 0.9]), st.integers(1, 60))
def test_distances_equal_scipys_for_any_strips(seed, share, rows):
    random = np.random.default_rng(seed)
    mask = random.random(random.integers(1, 60, 2)) < share
    mask.flat[random.integers(mask.size)] = True
    assert_allclose(measured(mask, rows), 30 * distance_transform_edt(~mask), rtol=1e-7)


def test_nothing_is_infinitely_far():
    assert np.isposinf(measured(np.zeros((9, 4), bool), 2)).all()
