import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from sklearn.datasets import make_friedman1

from gspm.errors import LimitError
from gspm.models.network import FORMS, NetworkRegressor
from gspm.models.network.training import jacobian, random_weights, respond, train_early_stopping


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_jacobian_equals_finite_differences():
    random = np.random.RandomState(0)
    weights, columns = random_weights(3, 4, random), np.vstack([random.randn(3, 9), np.ones(9)])
    expected = approx_fprime(weights, lambda w: respond(w, columns)[0])
    assert_allclose(jacobian(weights, columns, respond(weights, columns)[1]).T, expected, atol=1e-6)


@pytest.mark.parametrize("form", FORMS)
def test_a_planted_network_is_recovered(form):
    X = np.random.default_rng(0).normal(size=(600, 2))
    y = 5 + 2 * np.tanh(X @ [1, -0.5] + 0.3) - np.tanh(X @ [0.2, 1.5])
    model = NetworkRegressor(form, hidden_units=4, n_members=3).fit(X[:300], y[:300])
    assert rmse(model, X[300:], y[300:]) < 0.01


@pytest.mark.parametrize("hidden_units", [8, 25])
def test_bayesian_form_recovers_the_noise(hidden_units):
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (600, 2))
    signal, noise = np.sin(3 * X[:, 0]) + X[:, 1] ** 2, random.normal(size=600)
    levels = [0.02, 0.2, 1.0]
    models = [NetworkRegressor("bayesian", hidden_units).fit(X, signal + s * noise) for s in levels]
    assert_allclose([model.noise_std_ for model in models], levels, rtol=0.08)
    assert models[2].effective_parameters_ < models[0].effective_parameters_ < 4 * hidden_units + 1


def test_bayesian_form_with_more_weights_than_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(45, 16))
    model = NetworkRegressor("bayesian").fit(X, X.sum(axis=1) + 0.5 * random.normal(size=45))
    assert 0.25 < model.noise_std_ < 1


def test_bayesian_form_learns_nothing_from_noise():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 8)), random.normal(size=600)
    assert NetworkRegressor("bayesian").fit(X[:300], y[:300]).predict(X[300:]).std() < 0.25


def test_early_stopping_keeps_the_weights_that_validated_best():
    random = np.random.RandomState(0)
    columns, held_out = np.vstack([random.randn(2, 60), np.ones(60)]), np.arange(60) < 20
    y, start = columns[0] + random.randn(60), random_weights(2, 10, random)

    def run(epochs, patience):
        trained = train_early_stopping(start, columns, y, held_out, epochs, patience)
        return np.sum((respond(trained.weights, columns)[0] - y)[held_out] ** 2), trained.history

    errors = [run(epochs, patience=99)[0] for epochs in range(25)]
    error, history = run(200, patience=6)
    assert error == min(errors) < errors[0]
    assert len(history) - 1 == np.argmin(errors) + 6


def test_validation_rows_are_not_trained_on():
    X, y = make_friedman1(100, random_state=0)
    few, most = (
        NetworkRegressor("early-stopping", validation_fraction=share).fit(X, y)
        for share in (0.1, 0.9)
    )
    assert most.history_[-1, 1] < 0.1 * y.std() < 0.5 * rmse(most, X, y)
    assert rmse(few, X, y) < rmse(most, X, y)


def test_ensemble_beats_its_typical_member():
    X, y = make_friedman1(700, noise=1, random_state=0)
    singles = [NetworkRegressor("early-stopping", random_state=seed) for seed in range(6)]
    errors = [rmse(model.fit(X[:200], y[:200]), X[200:], y[200:]) for model in singles]
    ensemble = NetworkRegressor("ensemble").fit(X[:200], y[:200])
    assert rmse(ensemble, X[200:], y[200:]) < 0.95 * np.mean(errors)
    assert len(set(errors)) == 6


@pytest.mark.parametrize("form", FORMS)
def test_history_falls_from_the_start(form):
    X, y = make_friedman1(200, 5, noise=1, random_state=0)
    model = NetworkRegressor(form, 5, n_members=3).fit(X, y)
    evaluations, error = model.history_.T
    assert (np.diff(evaluations) > 0).all() and (np.diff(error) <= 0).all()
    assert error[0] > 0.7 * y.std() and error[-1] < 2
    assert_array_equal(NetworkRegressor(form, 5, n_members=3).fit(X, y).weights_, model.weights_)


@pytest.mark.parametrize(("rows", "hidden_units"), [(10, 500), (100_000, 200)])
def test_too_large_a_network_is_refused(rows, hidden_units):
    with pytest.raises(LimitError, match="Use fewer units"):
        NetworkRegressor(hidden_units=hidden_units).fit(np.zeros((rows, 3)), np.zeros(rows))
