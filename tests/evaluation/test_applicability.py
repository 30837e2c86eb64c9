import numpy as np
import pytest

from gspm.evaluation.applicability import Applicability
from gspm.evaluation.importance import response, shuffled_aucs


def test_new_ranges_combinations_and_classes_are_outside():
    random = np.random.default_rng(0)
    slope = random.uniform(0, 40, 900)
    columns = slope, slope + random.normal(size=900), random.choice([2, 7], 900), slope * 0
    X = np.column_stack(columns).astype(np.float32)
    known = Applicability().fit(X, ["continuous", "continuous", "categorical", "circular"])
    rows = [[20, 20, 7, 300], [41, 41, 7, 0], [5, 35, 7, 0], [20, 20, 3, 0]]
    assert known.inside(X).all()
    assert known.inside(np.array(rows, np.float32)).tolist() == [True, False, False, False]


def test_importance_and_response_of_a_known_model():
    X = np.random.default_rng(0).uniform(size=(2000, 2))
    y = (X[:, 0] > 0.5).astype(int)

    def score(rows):
        return rows[:, 0] ** 2

    assert shuffled_aucs(score, X, y, 0, seed=0) == pytest.approx([0.5] * 5, abs=0.04)
    assert shuffled_aucs(score, X, y, 1, seed=0).tolist() == [1] * 5
    assert response(score, X, 0, np.array([0.1, 0.5])) == pytest.approx([0.01, 0.25])
