from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gspm.weighting.breaks import BreakMethod, class_breaks


def test_quantiles_part_the_values_equally():
    values = np.random.default_rng(0).lognormal(size=1000)
    assert np.bincount(np.digitize(values, class_breaks(values, "quantile"))).tolist() == [200] * 5


def test_standard_deviation_classes_are_centred_on_the_mean():
    assert_allclose(class_breaks([8, 12], "standard-deviation"), [7, 9, 11, 13])


def test_geometric_intervals_recover_a_geometric_series():
    breaks = class_breaks(np.geomspace(1, 1e5, 1001), "geometric-interval")
    assert_allclose(breaks, [10, 100, 1000, 10_000], rtol=1e-6)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_natural_breaks_match_an_exhaustive_search(offset):
    values = np.sort(np.random.default_rng(1).gamma(2, size=18)) + offset

    def scatter(cuts):
        return sum(part.var() * len(part) for part in np.split(values, cuts))

    best = min(combinations(range(1, len(values)), 3), key=scatter)
    assert tuple(np.searchsorted(values, class_breaks(values, "natural-breaks", 4))) == best


@pytest.mark.parametrize("method", BreakMethod.__args__)
@given(st.lists(st.integers(-50, 50), min_size=1, max_size=40))
def test_breaks_are_finite_and_never_fall(method, values):
    breaks = class_breaks(values, method)
    assert breaks.shape == (4,)
    assert np.isfinite(breaks).all()
    assert (np.diff(breaks) >= 0).all()
