import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gspm.errors import InputError
from gspm.models.linear import LinearRegressor, LogisticClassifier


def test_plane_is_recovered_in_the_units_of_the_data():
    X = np.random.default_rng(0).normal(size=(30, 3)) * [1e-3, 1, 1e5] + 100
    model = LinearRegressor().fit(X, X @ [2000, -3, 1e-4] + 5)
    assert_allclose(model.coef_, [2000, -3, 1e-4], rtol=1e-7)
    assert_allclose(model.intercept_, 5, atol=1e-3)


def test_weighted_odds_of_a_two_by_two_table():
    X, y = [[0], [0], [1], [1]], [0, 1, 0, 1]
    model = LogisticClassifier(C=1e9).fit(X, y, sample_weight=[30, 10, 5, 20])
    assert_allclose(model.predict_proba([[0], [1]])[:, 1], [10 / 40, 20 / 25], rtol=1e-5)
    assert_allclose(np.exp(model.coef_), [12], rtol=1e-5)


@pytest.mark.filterwarnings("ignore:'C' was deprecated")
def test_penalty_acts_on_standardised_inputs():
    random = np.random.default_rng(0)
    X = (random.normal(size=(200, 3)) * [0.01, 1, 1000]).astype(np.float32)
    y = X @ [100, 1, 0.001] + random.logistic(size=200) > 0
    peer = make_pipeline(StandardScaler(), LogisticRegression(C=0.05, tol=1e-9))
    expected = peer.fit(X.astype(float), y).predict_proba(X)
    assert_allclose(LogisticClassifier(C=0.05).fit(X, y).predict_proba(X), expected, atol=1e-5)


def test_damaged_coefficients_are_refused():
    model = LinearRegressor().fit(np.eye(3), [1, 2, 3])
    model.coef_ = model.coef_[:2]
    with pytest.raises(InputError, match="do not match"):
        model.predict(np.eye(3))
