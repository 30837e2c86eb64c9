"""The defaults on simulated data that is small, large, wide or badly behaved."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss, r2_score

from gspm import ANFISClassifier, ANFISRegressor
from gspm.models.anfis.clustering import fuzzy_c_means, gaps
from gspm.models.anfis.starts import INITS
from gspm.models.anfis.system import MEMBERSHIPS


def simulate(rows, inputs, noise=0.1):
    """Return training inputs, noisy targets, test inputs and their true targets."""
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (rows + 500, inputs))
    truth = np.sin(2.5 * X[:, 0]) + X[:, -1] ** 2
    return X[:rows], truth[:rows] + rng.normal(0, noise, rows), X[rows:], truth[rows:]


@pytest.mark.parametrize(
    ("rows", "inputs", "least"),
    [(40, 1, 0.97), (40, 3, 0.85), (40, 50, 0.1), (1500, 50, 0.9), (100_000, 2, 0.999)],
)
def test_few_or_many_rows_and_inputs(rows, inputs, least):
    X, y, X_test, truth = simulate(rows, inputs)
    assert ANFISRegressor().fit(X, y).score(X_test, truth) > least


SPOILERS = {
    "unscaled": lambda X: X * [1e-9, 1, 1e9] + [0, 1e9, 0],
    "skewed": lambda X: np.exp(2.5 * X),
    "constant": lambda X: np.column_stack([X, np.full(len(X), 0.1), np.zeros(len(X))]),
    "collinear": lambda X: np.column_stack([X, X, X.sum(axis=1)]),
    "outliers": lambda X: np.where(np.arange(X.size).reshape(X.shape) % 200 == 7, -99999, X),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
@pytest.mark.parametrize("settings", [{}, {"trainer": "de", "init": "fcm", "max_evaluations": 40}])
def test_awkward_columns(spoil, settings):
    X, y, X_test, truth = simulate(600, 3)
    assert ANFISRegressor(**settings).fit(spoil(X), y).score(spoil(X_test), truth) > 0.9
    classifier = ANFISClassifier(**settings).fit(spoil(X), y > 0.3)
    assert classifier.score(spoil(X_test), truth > 0.3) > 0.93


@pytest.mark.parametrize("init", INITS)
@pytest.mark.parametrize("membership", MEMBERSHIPS)
@pytest.mark.parametrize("order", [0, 1])
def test_every_structure_learns_and_stays_finite_far_away(init, membership, order):
    X, y, X_test, truth = simulate(300, 2)
    model = ANFISRegressor(init=init, membership=membership, order=order, n_sets=3)
    assert model.fit(X, y).score(X_test, truth) > 0.95
    far = np.array([[1e300, -1e300], [-50, 1e6]])
    assert np.isfinite(model.predict(far)).all()
    assert_allclose(model.firing_strengths(far).sum(axis=1), 1)


@pytest.mark.parametrize("init", INITS)
@pytest.mark.parametrize("training", [{}, {"trainer": "pso"}, {"trainer": "de", "search": "all"}])
def test_degenerate_tables(init, training):
    X, y, _, _ = simulate(30, 2)
    model = ANFISRegressor(init=init, max_evaluations=20, **training)
    assert_allclose(model.fit(X, np.full(30, 7.0)).predict(X), 7, atol=1e-4)
    assert_allclose(model.fit(np.ones((30, 2)), y).predict(X), y.mean(), atol=0.02)
    assert_allclose(model.fit(X[:1], y[:1]).predict(X), y[0], atol=1e-4)


@pytest.mark.parametrize("settings", [{}, {"trainer": "pso", "max_evaluations": 300}])
def test_noise_is_not_fitted(settings):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(2100, 10)), rng.normal(size=2100)
    assert ANFISRegressor(**settings).fit(X[:100], y[:100]).score(X[100:], y[100:]) > -0.1
    chances = ANFISClassifier(**settings).fit(X[:100], y[:100] > 0).predict_proba(X[100:])
    assert log_loss(y[100:] > 0, chances) < np.log(2) + 0.04


@pytest.mark.parametrize("membership", MEMBERSHIPS)
@pytest.mark.parametrize("ridge", ["auto", 0])
def test_unchecked_descent_on_separable_classes_stays_finite(membership, ridge):
    X, y = np.random.default_rng(0).normal(size=(6, 4)), np.arange(6) % 3
    model = ANFISClassifier(init="grid", membership=membership, ridge=ridge, validation_fraction=0)
    assert model.fit(X, y).score(X, y) == 1
    assert_allclose(model.predict_proba(50 * X).sum(axis=1), 1)


def test_many_repeats_of_few_rows_are_much_evidence():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (100, 1))
    chances = ANFISClassifier().fit(X, X[:, 0] ^ X[:, 1]).predict_proba(X[:4])
    assert_allclose(chances[:, 1], [0, 1, 1, 0], atol=0.05)


def test_a_rare_class_keeps_its_rate():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(6000, 4))
    y = rng.random(6000) < 1 / (1 + np.exp(5.5 - 1.5 * X[:, 0]))
    assert_allclose(ANFISClassifier().fit(X, y).predict_proba(X)[:, 1].mean(), y.mean(), rtol=0.1)


def test_a_long_tail_that_carries_the_signal_is_not_fenced_off():
    X = np.random.default_rng(4).lognormal(0, 2.5, (500, 2))
    assert r2_score(3 * X[:, 0], ANFISRegressor().fit(X, 3 * X[:, 0]).predict(X)) > 0.9999


def test_fuzzy_c_means_does_not_collapse_on_many_inputs():
    rng = np.random.default_rng(0)
    centres, memberships = fuzzy_c_means(rng.normal(size=(1000, 13)), np.ones(1000), 10, rng)
    assert len(centres) == 10 and gaps(centres).min() > 0.5
    assert_allclose(memberships.sum(axis=0), 1)
