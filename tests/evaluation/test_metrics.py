import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from gspm.evaluation.metrics import performance_index, regression_measures


def test_measures_agree_with_scipy_and_scikit_learn():
    random = np.random.default_rng(0)
    observed = random.gamma(3, size=50)
    predicted = observed + random.normal(0.2, 0.5, 50)
    paired, r = stats.ttest_rel(predicted, observed), stats.pearsonr(observed, predicted)[0]
    expected = {
        "r": r,
        "r2": r**2,
        "rmse": metrics.root_mean_squared_error(observed, predicted),
        "mse": metrics.mean_squared_error(observed, predicted),
        "mae": metrics.mean_absolute_error(observed, predicted),
        "mape": 100 * metrics.mean_absolute_percentage_error(observed, predicted),
        "nse": metrics.r2_score(observed, predicted),
        "t_statistic": paired.statistic,
        "p_value": paired.pvalue,
    }
    found = regression_measures(observed, predicted)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_measures_worked_by_hand():
    found = regression_measures([0, 2, 4], [1, 2, 6])
    assert found["rae"] == pytest.approx(3 / 4)
    assert found["legates_mccabe"] == pytest.approx(1 / 4)
    assert found["willmott"] == pytest.approx(1 - 5 / (9 + 0 + 36))
    assert found["mape"] == pytest.approx(25)
    assert found["bias"] == pytest.approx(1)


def test_a_constant_has_no_correlation():
    assert np.isnan(regression_measures([1, 2, 3], [0.1, 0.1, 0.1])["r"])
    assert np.isnan(regression_measures([0.1, 0.1, 0.1], [1, 2, 3])["nse"])


def test_performance_index_is_one_for_the_worst_and_survives_negative_skill():
    columns = ["rmse", "mae", "rae", "mape", "r", "legates_mccabe", "willmott"]
    pair = pd.DataFrame([[1] * 4 + [0.8] * 3, [2] * 4 + [0.4] * 3], columns=columns)
    assert performance_index(pair).tolist() == pytest.approx([0.5, 1])
    pair.loc[2] = [2] * 4 + [-0.1] * 3
    assert performance_index(pair).tolist() == pytest.approx([0.5, 1, 1])
