import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

from gspm.models.mars import MARSRegressor
from gspm.models.mars.forward import forward_pass, term_values
from gspm.models.mars.pruning import Subsets, gcv


def rss(design, y):
    return np.sum((y - design @ np.linalg.lstsq(design, y)[0]) ** 2)


@pytest.mark.parametrize("degree", [1, 2])
def test_as_accurate_as_earth(data, degree):
    folder = data / "models" / "mars_friedman1"
    train, test = (pd.read_csv(folder / f"friedman1_{part}.csv") for part in ("train", "test"))
    earth = pd.read_csv(folder / "earth_summary.csv", index_col="degree").loc[degree]
    inputs = [f"x{number}" for number in range(1, 11)]
    model = MARSRegressor(degree).fit(train[inputs], train["y"])
    error = np.sqrt(np.mean((model.predict(test[inputs]) - test["y"]) ** 2))
    assert error == pytest.approx(earth["test_rmse"], rel=0.05)
    assert gcv(earth["rss"], earth["terms"], 1000, earth["penalty"]) == pytest.approx(earth["gcv"])
    for hinge in ("h(x2 - 0.466667)", "h(0.62624 - x1)", "h(0.46002 - x3)"):
        assert hinge.replace(" ", "") in (folder / "earth_terms.csv").read_text()
        assert hinge in model.equation()


def test_planted_interaction_needs_degree_two():
    random = np.random.default_rng(0)
    X = random.uniform(size=(1600, 4))
    y = X[:, 0] + 20 * np.maximum(0, X[:, 0] - 0.4) * np.maximum(0, 0.6 - X[:, 2])
    model = MARSRegressor(2).fit(X[:800], y[:800] + 0.05 * random.normal(size=800))
    assert model.score(X[800:], y[800:]) > 0.995
    assert max(map(len, model.terms_)) == 2
    assert model.feature_importances_[[0, 2]].sum() > 0.999
    assert MARSRegressor(1).fit(X[:800], y[:800]).score(X[800:], y[800:]) < 0.8


def test_importance_is_the_share_of_variance_of_independent_effects():
    X = np.random.default_rng(0).normal(size=(5000, 4))
    model = MARSRegressor().fit(X, X @ [3, 0, -2, 1])
    assert_allclose(model.feature_importances_, np.array([9, 0, 4, 1]) / 14, atol=0.02)


def test_a_line_stays_a_line_beyond_the_data():
    X = np.linspace(2, 3, 50)[:, None]
    model = MARSRegressor().fit(X, 5 - 4 * X[:, 0])
    assert_allclose(model.predict([[-10], [10]]), [45, -35])
    assert model.equation(["pH"]) == "-3\n- 4 * (pH - 2)"


def test_binary_and_censored_inputs():
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(2, size=300), np.maximum(random.normal(size=300), 0.5)])
    y = 1 + 2 * X[:, 0] * X[:, 1]
    assert_allclose(MARSRegressor().fit(X, y).predict(X), y, atol=1e-9)


def test_pruning_finds_next_to_nothing_in_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(1500, 5)), random.normal(size=1500)
    model = MARSRegressor().fit(X[:500], y[:500])
    assert len(model.terms_) < 8
    assert model.score(X[500:], y[500:]) > -0.1


@given(st.integers(0, 1000))
def test_fast_updates_choose_the_best_step(seed):
    """By plain least squares, no pair chosen later would have done better at an earlier step."""
    X, y = make_friedman1(120, 5, noise=1, random_state=seed)
    columns = np.ascontiguousarray(X.T)
    terms = forward_pass(columns, y, degree=2, most_terms=15, penalty=-2, tol=0)

    def error(chosen):
        return rss(np.array([term_values(term, columns) for term in chosen]).T, y)

    def pair(term):
        return [(*term[:-1], term[-1]._replace(side=side)) for side in (1, -1)]

    starts = [i for i in range(1, len(terms)) if terms[i] not in pair(terms[i - 1] or terms[-1])]
    assert len(starts) > 4
    for start in starts:
        before = terms[:start]
        rivals = [term for term in terms[start:] if term[:-1] in before]
        least = min(error(before + pair(term)) for term in rivals)
        assert error(before + pair(terms[start])) <= least * (1 + 1e-9)


def test_subsets_equal_least_squares_on_the_rows():
    random = np.random.default_rng(0)
    design, y, kept = random.normal(size=(40, 6)), random.normal(size=40), [0, 2, 3, 5]
    coefficients, error, losses = Subsets(design, y).solve(kept)
    assert_allclose(coefficients, np.linalg.lstsq(design[:, kept], y)[0])
    assert_allclose(error, rss(design[:, kept], y))
    assert_allclose(error + losses, [rss(np.delete(design[:, kept], i, 1), y) for i in range(4)])
