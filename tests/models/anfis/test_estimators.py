"""The estimators as scikit-learn's users meet them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from gspm import ANFISClassifier, ANFISRegressor
from gspm.errors import InputError, LimitError

rng = np.random.default_rng(0)
X = rng.uniform(-1, 1, (600, 3))
y = np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + rng.normal(0, 0.1, 600)
TRAINING = [{}, {"trainer": "de"}, {"trainer": "fa", "search": "all"}]


@parametrize_with_checks(
    [
        ANFISClassifier(),
        ANFISRegressor(),
        ANFISClassifier(3, trainer="de", init="fcm", max_evaluations=12),
        ANFISRegressor(3, trainer="pso", search="all", membership="bell", max_evaluations=40),
    ]
)
def test_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [ANFISClassifier, ANFISRegressor])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_grid_search_in_a_pipeline_prefers_rules_to_a_plane():
    pipeline = make_pipeline(StandardScaler(), ANFISRegressor(max_evaluations=5))
    search = GridSearchCV(pipeline, {"anfisregressor__n_rules": [1, 6]}, cv=2).fit(X, y)
    assert search.best_params_ == {"anfisregressor__n_rules": 6}


@pytest.mark.parametrize("settings", TRAINING)
@pytest.mark.parametrize(("kind", "target"), [(ANFISRegressor, y), (ANFISClassifier, y > 0)])
def test_the_seed_decides_the_model_and_threads_do_not(kind, target, settings):
    def strengths(**more):
        model = kind(max_evaluations=60, **settings, **more).fit(X, target)
        return model.firing_strengths(np.tile(X, (50, 1)))

    assert_array_equal(strengths(n_jobs=1), strengths(n_jobs=3))
    assert (strengths(random_state=1) != strengths(random_state=2)).any()


@pytest.mark.parametrize("membership", ["gaussian", "bell", "trapezoidal"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_prediction_does_not_depend_on_its_company_or_the_layout(membership, dtype):
    model = ANFISClassifier(membership=membership, max_evaluations=2, n_jobs=2).fit(X, y > 0)
    rows = np.random.default_rng(1).normal(size=(30_001, 3)).astype(dtype)
    whole = model.predict_proba(rows)
    assert whole.dtype == dtype
    assert_array_equal(model.predict_proba(np.asfortranarray(rows)), whole)
    for part in (slice(0, 1), slice(12_000, 12_777), slice(None, None, -7)):
        assert_array_equal(model.predict_proba(rows[part]), whole[part])


@pytest.mark.parametrize("settings", TRAINING[1:])
def test_history_runs_from_the_start_to_the_budget(settings):
    history = ANFISRegressor(max_evaluations=333, **settings).fit(X, y).history_
    start = ANFISRegressor(max_evaluations=1, **settings).fit(X, y)
    assert start.n_evaluations_ == 1
    assert_array_equal(history[0], start.history_[0])
    assert history[-1, 0] == 333 and history[-1, 1] < history[0, 1]


@pytest.mark.parametrize("membership", ["gaussian", "bell", "triangular", "trapezoidal"])
def test_searching_everything_minimises_the_rmse_of_the_delivered_model(membership):
    settings = {"trainer": "pso", "search": "all", "membership": membership, "max_evaluations": 300}
    regressor = ANFISRegressor(**settings).fit(X, 50 * y + 1000)
    assert_allclose(regressor.history_[-1, 1], rmse(50 * y + 1000, regressor.predict(X)), 1e-3)
    classifier = ANFISClassifier(**settings).fit(X, y > 0)
    assert_allclose(
        classifier.history_[-1, 1], rmse(y > 0, classifier.predict_proba(X)[:, 1]), 1e-3
    )


def test_checking_data_stops_training_and_chooses_the_epoch():
    model = ANFISRegressor(ridge=0, patience=5).fit(X[:80], y[:80], X_val=X[80:], y_val=y[80:])
    checking = model.epoch_losses_[:, 1]
    assert model.n_evaluations_ == model.best_epoch_ + 5 == checking.argmin() + 1 + 5
    assert_allclose(rmse(y[80:], model.predict(X[80:])), checking.min())


def test_polish_goes_on_from_a_search():
    searched = ANFISRegressor(3, trainer="de", max_evaluations=20).fit(X, y)
    polished = ANFISRegressor(3, trainer="de", max_evaluations=20, polish=True).fit(X, y)
    assert_array_equal(polished.history_[:-1], searched.history_)
    assert polished.best_epoch_ > 1
    assert polished.n_evaluations_ == 20 + len(polished.epoch_losses_)
    assert rmse(y, polished.predict(X)) < 0.99 * rmse(y, searched.predict(X))


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_one_rule_is_logistic_regression():
    labels, weights = X[:, 0] + X[:, 1] + y > 0, 1 + X[:, 2] ** 2
    ours = ANFISClassifier(1, ridge=0).fit(X, labels, weights)
    theirs = LogisticRegression(C=1e9, tol=1e-9).fit(X, labels, weights)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=5e-3)


def test_probabilities_of_three_classes_approach_the_truth():
    rng = np.random.default_rng(2)
    points = rng.uniform(-2, 2, (4000, 2))
    odds = np.exp([points[:, 0] * points[:, 1], np.sin(2 * points[:, 0]), np.zeros(4000)]).T
    truth = odds / odds.sum(axis=1, keepdims=True)
    labels = np.array(["a", "b", "c"])[(rng.random((4000, 1)) > truth.cumsum(axis=1)).sum(axis=1)]
    assert np.abs(ANFISClassifier().fit(points, labels).predict_proba(points) - truth).mean() < 0.04


def test_weights_that_sum_to_one_are_not_taken_for_a_single_row():
    weighted = ANFISRegressor(max_evaluations=3).fit(X, y, np.full(600, 1 / 600))
    assert_allclose(weighted.predict(X), ANFISRegressor(max_evaluations=3).fit(X, y).predict(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"trainer": "firefly"}, "Choose from: hybrid"),
        ({"membership": "gauss"}, "Did you mean 'gaussian'"),
        ({"n_rules": 0}, "n_rules must be 'auto' or a whole number from 1, not 0"),
        ({"order": 2}, "order must be 0 or 1"),
        ({"ridge": -1}, "ridge"),
        ({"trainer": "de", "trainer_options": {"f": 1}}, "de has no option 'f'"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        ANFISRegressor(**settings).fit(X, y)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_missing_value_is_located(value):
    holed = X.copy()
    holed[17, 2] = value
    with pytest.raises(InputError, match="first in row 17, column 'x2'"):
        ANFISRegressor().fit(holed, y)
    with pytest.raises(InputError, match="first in row 17, column 2"):
        ANFISRegressor(max_evaluations=1).fit(X, y).predict(holed)


@pytest.mark.parametrize(("inputs", "count"), [(13, "8,192"), (300, "Over a trillion")])
def test_a_grid_on_many_inputs_is_refused(inputs, count):
    with pytest.raises(LimitError, match=f"{count} rules .* init='kmeans'"):
        ANFISRegressor(init="grid").fit(rng.random((600, inputs)), y)
