import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score
from statsmodels.stats.outliers_influence import variance_inflation_factor

from gspm.weighting.classes import FactorClasses
from gspm.weighting.screening import gain_ratio, screen, variance_inflation


def test_vif_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 5)) @ random.normal(size=(5, 5)) + 100
    design = np.column_stack([X, np.ones(200)])
    expected = [variance_inflation_factor(design, column) for column in range(5)]
    assert_allclose(variance_inflation(X), expected, rtol=1e-6)


def test_gain_ratio_is_mutual_information_over_split_entropy():
    random = np.random.default_rng(1)
    y = np.repeat([0, 1], 300)
    classes = random.binomial(4, 0.3 + 0.3 * y)
    expected = mutual_info_score(y, classes) / entropy(np.bincount(classes))
    assert gain_ratio(np.bincount(classes, y), np.bincount(classes)) == pytest.approx(expected)


@pytest.mark.parametrize("drop", [False, True])
def test_a_twin_and_a_useless_factor_are_flagged_and_dropped_only_on_request(drop):
    random = np.random.default_rng(2)
    signal, noise, jitter = random.normal(size=(3, 800))
    y = (signal + random.normal(size=800) > 0).astype(int)
    X = np.column_stack([signal, signal + 0.1 * jitter, noise])
    table = screen(X, y, [FactorClasses.numeric(name, [-1, 0, 1]) for name in "abc"], drop)
    assert table.collinear.tolist() == [True, True, False]
    assert table.uninformative.tolist() == [False, False, True]
    assert (table.dropped[:2].sum(), table.dropped[2]) == (drop, drop)
