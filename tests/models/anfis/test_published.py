"""Answers that other people published, and the accuracy promised on the benchmark problem."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from sklearn.metrics import root_mean_squared_error as rmse

from benchmarks.problems import thirteen_inputs
from gspm import ANFISClassifier, ANFISRegressor
from gspm.models.anfis.clustering import subtractive
from gspm.models.anfis.hybrid import StepRule
from gspm.optimize import METHODS

AS_MATLAB = {"init": "grid", "membership": "bell", "ridge": 0, "validation_fraction": 0}
CHIU_SIGMAS = [1.1621, 0.4117, 0.6555, 7.6139, 2.8931, 1.4395]


def test_chius_centres_and_widths(data):
    trips = pd.read_csv(data / "models/chiu_trips/trips_train.csv").to_numpy()
    centres, sigmas = subtractive(trips, np.ones(len(trips)), radius=0.5, most=75)
    assert_allclose(centres, trips[[20, 33, 16]])
    assert_allclose(sigmas, CHIU_SIGMAS, atol=5e-5)

    model = ANFISRegressor(init="subtractive", ridge=0, max_evaluations=1)
    rules = model.fit(trips[:, :5], trips[:, 5]).rules_
    assert_allclose([[c.centre for c in rule.conditions] for rule in rules], centres[:, :5])
    half_widths = np.array([c.high - c.centre for c in rules[0].conditions])
    assert_allclose(half_widths / np.sqrt(2 * np.log(2)), CHIU_SIGMAS[:5], atol=5e-5)


@pytest.mark.parametrize(
    ("name", "published"),
    [
        ("cylinders", [4.6400, 4.7255]),
        ("displacement", [4.3106, 4.4316]),
        ("horsepower", [4.5399, 4.1713]),
        ("weight", [4.2577, 4.0863]),
        ("acceleration", [6.9789, 6.9317]),
    ],
)
def test_mathworks_auto_mpg_errors(data, name, published):
    cars = pd.read_csv(data / "models/auto_mpg/auto_mpg.csv")
    halves = cars[0::2], cars[1::2]
    model = ANFISRegressor(**AS_MATLAB, max_evaluations=1).fit(halves[0][[name]], halves[0].mpg)
    errors = [rmse(half.mpg, model.predict(half[[name]])) for half in halves]
    assert_allclose(errors, published, atol=5e-5)


@pytest.mark.parametrize(
    "settings", [AS_MATLAB | {"step_size": 0.01}, {"init": "grid", "membership": "bell"}]
)
@pytest.mark.parametrize(("epochs", "ndei"), [(10, 0.0111), (100, 0.008)])
def test_mackey_glass(data, settings, epochs, ndei):
    pairs = pd.read_csv(data / "models/mackey_glass/pairs.csv")
    X, y = pairs[["x_m18", "x_m12", "x_m6", "x_0"]], pairs.target_x_p6
    model = ANFISRegressor(**settings, max_evaluations=epochs).fit(X[:500], y[:500])
    assert model.n_rules_ == 16
    assert rmse(y[500:], model.predict(X[500:])) / y[500:].std(ddof=0) <= ndei


def test_step_grows_after_epochs_5_9_and_13_as_in_matlabs_logs():
    rule = StepRule(0.01)
    lengths = [rule.after(1 / epoch) for epoch in range(1, 14)]
    assert_allclose(lengths, [0.01] * 4 + [0.011] * 4 + [0.0121] * 4 + [0.01331])


def test_step_shrinks_after_up_down_up_down():
    rule = StepRule(1.0)
    assert [rule.after(error) for error in (3, 2, 3, 2, 3, 2)] == [1, 1, 1, 1, 1, 0.9]


def held_out_auc(**settings):
    X, y, X_test, y_test = thirteen_inputs()
    model = ANFISClassifier(**settings).fit(X, y)
    assert model.history_[-1, 1] < 0.998 * model.history_[0, 1]
    return roc_auc_score(y_test, model.predict_proba(X_test)[:, 1])


def test_default_model_on_the_benchmark_problem():
    assert held_out_auc() >= 0.875


@pytest.mark.parametrize("trainer", METHODS)
def test_each_trainer_with_its_defaults_on_the_benchmark_problem(trainer):
    assert held_out_auc(trainer=trainer) >= 0.86


@pytest.mark.parametrize("trainer", ["de", "pso", "iwo", "fa", "ba"])
def test_the_spring_papers_search_improves_on_its_start(trainer):
    assert held_out_auc(trainer=trainer, search="all", init="fcm", n_rules=10) >= 0.86
