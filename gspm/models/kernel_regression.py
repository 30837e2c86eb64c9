"""What LSSVM and GRNN share: both keep their training rows and weigh them by distance."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from gspm.errors import LimitError
from gspm.models.contract import standardisation

_DISTANCES_AT_ONCE = 2**18


class KernelRegressor(RegressorMixin, BaseEstimator):
    """A regressor that predicts from the squared distances to its standardised training rows."""

    MAX_ROWS: int

    def _keep_rows(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Set `mean_`, `scale_` and `rows_`, and return the checked target."""
        rows, target = validate_data(
            self, X, y, dtype=np.float64, order="C", y_numeric=True, ensure_min_samples=2
        )
        if len(rows) > self.MAX_ROWS:
            raise LimitError(
                f"{type(self).__name__} takes up to {self.MAX_ROWS:,} training rows, and was given "
                f"{len(rows):,}. Average the table to a longer step, or choose another model."
            )
        self.mean_, self.scale_ = standardisation(rows)
        self.rows_ = (rows - self.mean_) / self.scale_
        return target.astype(np.float64)

    def _from_distances(self, squared: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the prediction for each row."""
        check_is_fitted(self)
        rows = (validate_data(self, X, reset=False, dtype=np.float64) - self.mean_) / self.scale_
        predicted = np.empty(len(rows))
        for batch in gen_batches(len(rows), _DISTANCES_AT_ONCE // len(self.rows_)):
            predicted[batch] = self._from_distances(squared_distances(rows[batch], self.rows_))
        return predicted


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the squared distance from each of `rows` to each of `others`."""
    return cdist(rows, others, "sqeuclidean")


def gaussian(squared: np.ndarray, width: float, out: np.ndarray | None = None) -> np.ndarray:
    """Return exp(-squared / (2 width²))."""
    exponent = np.multiply(squared, -0.5 / width**2, out=out)
    # What lies below is lost in rounding, and subnormal numbers would slow every later step.
    return np.exp(np.maximum(exponent, -60, out=exponent), out=exponent)


def spread_rows(rows: int, most: int) -> np.ndarray:
    """Return up to `most` row numbers from all over the table, the same on every call."""
    # Not every n-th row, which could keep hitting one station or one month.
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])
