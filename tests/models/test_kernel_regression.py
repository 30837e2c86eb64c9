import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from statsmodels.nonparametric.kernel_regression import KernelReg

from gspm.errors import LimitError
from gspm.models.grnn import GRNNRegressor
from gspm.models.lssvm import LSSVMRegressor

X, y = make_friedman1(60, 5, noise=1, random_state=0)
X = zscore(X)


def suykens(train, target, new, width, gamma):
    """Solve the bordered system as the book prints it."""
    system = np.ones((len(train) + 1, len(train) + 1))
    system[0, 0] = 0
    system[1:, 1:] = rbf_kernel(train, gamma=0.5 / width**2) + np.eye(len(train)) / gamma
    bias, *multipliers = np.linalg.solve(system, [0, *target])
    return rbf_kernel(new, train, gamma=0.5 / width**2) @ multipliers + bias


def nadaraya_watson(train, target, new, width):
    weights = rbf_kernel(new, train, gamma=0.5 / width**2)
    return weights @ target / weights.sum(axis=1)


def left_out_rmse(predict, *settings):
    others = ~np.eye(len(y), dtype=bool)
    predicted = [predict(X[keep], y[keep], X[~keep], *settings)[0] for keep in others]
    return np.sqrt(np.mean((predicted - y) ** 2))


def test_lssvm_solves_the_published_system():
    model = LSSVMRegressor(width=2, gamma=30).fit(X, y)
    assert_allclose(model.predict(X + 0.3), suykens(X, y, X + 0.3, 2, 30))
    assert_allclose(model.dual_coef_, 30 * (y - model.predict(X)), atol=1e-9)


def test_lssvm_leave_one_out_equals_refitting():
    model = LSSVMRegressor().fit(X, y)
    assert_allclose(model.loo_rmse_, left_out_rmse(suykens, model.width_, model.gamma_))


@pytest.mark.parametrize("rows", [80, 450])
def test_lssvm_tuning_matches_a_full_grid(rows):
    X, y = make_friedman1(rows, 5, noise=1, random_state=1)
    grid = [LSSVMRegressor(w, g) for w in (1, 2, 4, 8) for g in (1, 30, 1e3, 3e4)]
    least = min(model.fit(X, y).loo_rmse_ for model in grid)
    assert LSSVMRegressor().fit(X, y).loo_rmse_ < 1.02 * least


def test_lssvm_keeps_the_parameter_that_is_given():
    assert LSSVMRegressor(width=1.7).fit(X, y).width_ == 1.7
    assert LSSVMRegressor(gamma=42).fit(X, y).gamma_ == 42


def test_grnn_equals_statsmodels():
    peer = KernelReg(y, X, var_type="c" * 5, reg_type="lc", bw=[0.8] * 5, rng=0)
    assert_allclose(GRNNRegressor(0.8).fit(X, y).predict(X + 0.3), peer.fit(X + 0.3)[0])


def test_grnn_width_has_the_least_leave_one_out_error():
    model = GRNNRegressor().fit(X, y)
    assert_allclose(model.loo_rmse_, left_out_rmse(nadaraya_watson, model.width_))
    for factor in (0.5, 0.9, 1.1, 2):
        assert left_out_rmse(nadaraya_watson, factor * model.width_) > model.loo_rmse_


def test_grnn_far_away_gives_the_nearest_row():
    model = GRNNRegressor(0.1).fit([[0], [1], [2]], [5, 6, 7])
    assert_allclose(model.predict([[-1e4], [1e4]]), [5, 7])


@pytest.mark.parametrize("kind", [LSSVMRegressor, GRNNRegressor])
def test_noise_is_smoothed_away(kind):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 4)), random.normal(size=600)
    assert kind().fit(X[:300], y[:300]).predict(X[300:]).std() < 0.25


@pytest.mark.parametrize("kind", [LSSVMRegressor, GRNNRegressor])
def test_too_many_rows_are_refused(kind):
    rows = kind.MAX_ROWS + 1
    with pytest.raises(LimitError, match=f"up to {kind.MAX_ROWS:,} training rows.* {rows:,}"):
        kind().fit(np.zeros((rows, 2)), np.zeros(rows))
