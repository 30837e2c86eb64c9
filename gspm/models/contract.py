"""The parts of scikit-learn's estimator contract that several models share."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets

from gspm.errors import InputError


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of two classes, built on the probability of the second."""

    def _probability(self, X: ArrayLike) -> np.ndarray:
        raise NotImplementedError

    def _learn_classes(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Set `classes_` and return the labels as 0.0 and 1.0."""
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2:
            raise InputError(
                f"Only binary classification is supported. y holds {len(self.classes_)} classes."
            )
        if np.ptp(codes[weights > 0]) == 0:
            raise InputError(f"{type(self).__name__} needs two classes, and y holds one class.")
        return codes.astype(np.float64)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each of `classes_`, one column each."""
        second = self._probability(X)
        return np.stack([1 - second, second]).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the likelier class of each row."""
        second = self._probability(X) > 0.5
        return self.classes_[second.astype(np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def row_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    """Return one checked weight for each row; ones if none are given."""
    if sample_weight is None:
        return np.ones(rows)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, and X has {rows} rows.")
    if weights.min() < 0 or not weights.any():
        raise InputError("Sample weights must not be negative, nor all zero.")
    return weights


def standardisation(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation.

    A constant column gets an infinite one. No row has shown what it does, so new values of it
    scale to zero and change no prediction.
    """
    columns = np.ascontiguousarray(rows.T)
    mean, deviation = columns.mean(axis=1), columns.std(axis=1)
    return mean, np.where(deviation > 1e-14 * np.abs(mean), deviation, np.inf)


def require_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse a parameter that is not a whole number of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_between(name: str, value: Any, high: float = np.inf, *, zero: bool = False) -> None:
    """Refuse a parameter that is not a number between zero, allowed if `zero`, and `high`."""
    if not isinstance(value, Real) or not 0 <= float(value) < high or not (zero or value):
        least = "of at least 0" if zero else "above 0"
        below = f" and below {high:g}" if high < np.inf else ""
        raise InputError(f"{name} must be a number {least}{below}, not {value!r}.")
