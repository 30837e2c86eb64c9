"""The scikit-learn face of ANFIS."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from gspm.errors import InputError
from gspm.io.saved import storable
from gspm.models.anfis.blocks import learn_scaling
from gspm.models.anfis.rows import Rows, merge_repeats, sigmoid
from gspm.models.anfis.system import FuzzySystem, refuse_missing
from gspm.models.anfis.training import Trainer
from gspm.threads import resolve_jobs, serial_blas


class _ANFIS(Trainer):
    _logistic: bool

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Learn the rules.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, inputs)
            In any units. It must hold no NaN.
        y : array of shape (rows,)
            Targets or class labels.
        sample_weight : array of shape (rows,), optional
            A weight of 2 acts as two copies of the row.
        X_val, y_val : arrays, optional
            Checking data for hybrid learning, instead of `validation_fraction` of the rows.
            They choose the epoch and are not fitted.
        """
        self._check_settings()
        name = getattr(y, "name", None)
        self.target_name_ = name if isinstance(name, str) else "y"
        inputs, labels = validate_data(
            self, X, y, dtype=float, ensure_all_finite=False, y_numeric=not self._logistic
        )
        refuse_missing(inputs, self._input_names())
        weights = _read_weights(sample_weight, len(inputs))
        self._learn_labels(labels, weights)
        with serial_blas():
            self._fit(*merge_repeats(inputs, self._encode(labels), weights), X_val, y_val)
        return self

    def _fit(
        self, X: np.ndarray, targets: np.ndarray, weights: np.ndarray, X_val: Any, y_val: Any
    ) -> None:
        scaling = learn_scaling(X, targets, weights)
        offset, scale = 0.0, 1.0
        if not self._logistic:
            offset = np.average(targets[:, 0], weights=weights)
            scale = np.sqrt(np.average((targets[:, 0] - offset) ** 2, weights=weights)) or 1.0
        # Log odds need no more than float32, which doubles the speed of mapping.
        dtype = np.dtype(np.float32 if self._logistic else float)

        def standardised(X: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Rows:
            inputs = scaling.standardise(X)
            return Rows(inputs, (targets - offset) / scale, weights, self._logistic, dtype)

        rows, checking = standardised(X, targets, weights), None
        if X_val is not None or y_val is not None:
            if X_val is None or y_val is None:
                raise InputError("Checking data needs both X_val and y_val.")
            X_val, y_val = validate_data(self, X_val, y_val, dtype=float, reset=False)
            checking = standardised(X_val, self._encode(y_val), np.ones(len(X_val)))
        self.epoch_losses_ = np.empty((0, 2))
        premises, consequents, history = self._train(rows, checking)

        consequents = (consequents * scale).astype(dtype)
        consequents[..., -1] += offset
        self.system_ = FuzzySystem(scaling, premises, consequents)
        strengths = premises.evaluate(rows.blocks)[0]
        self.shares_ = (strengths * rows.block_weights).sum(axis=(0, 2), dtype=float) / rows.total
        self.n_rules_ = len(self.shares_)
        self.epoch_losses_ *= scale
        self.history_ = history * [1, scale]
        self.n_evaluations_ = int(history[-1, 0])

    def _learn_labels(self, y: np.ndarray, weights: np.ndarray) -> None:
        """Learn what `_encode` needs."""

    def _encode(self, y: np.ndarray) -> np.ndarray:
        """Return targets of shape (rows, outputs)."""
        return check_array(y, dtype=float, ensure_2d=False, input_name="y")[:, None]

    def _input_names(self) -> list[str]:
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def _apply(
        self,
        X: ArrayLike,
        finish: Callable[[np.ndarray, np.ndarray, np.dtype], np.ndarray],
        columns: int,
    ) -> np.ndarray:
        """Return `finish(strengths, outputs, dtype)` for all rows, in the float type of `X`."""
        rows = validate_data(
            self, X, dtype=[np.float64, np.float32], ensure_all_finite=False, reset=False
        )
        result = np.empty((columns, len(rows)), rows.dtype)
        jobs = resolve_jobs(self.n_jobs)
        return self.system_.apply(rows, lambda *found: finish(*found, rows.dtype), result, jobs)

    def firing_strengths(self, X: ArrayLike) -> np.ndarray:
        """Return how strongly each rule fires, as an array (rows, rules) whose rows sum to 1."""
        check_is_fitted(self)
        return self._apply(X, lambda strengths, *_: strengths, self.n_rules_)


@storable
class ANFISRegressor(RegressorMixin, _ANFIS):
    """DOC"""

    _logistic = False

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the predicted target of each row."""
        check_is_fitted(self)
        return self._apply(X, lambda _, outputs, __: outputs, 1)[:, 0]


@storable
class ANFISClassifier(ClassifierMixin, _ANFIS):
    """DOC"""

    _logistic = True

    def _learn_labels(self, y: np.ndarray, weights: np.ndarray) -> None:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(weighted := np.unique(y[weights > 0])) < 2:
            raise InputError(
                f"y has only one class with any weight, {weighted.tolist()[0]!r}. "
                "A classifier needs two classes or more."
            )

    def _encode(self, y: np.ndarray) -> np.ndarray:
        members = y[:, None] == self.classes_
        if not members.any(axis=1).all():
            raise InputError(f"y_val has classes that y lacks; y has {self.classes_.tolist()}.")
        return members[:, 1:] if len(self.classes_) == 2 else members

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Return the log odds of the second class or, with more than two, of each class."""
        check_is_fitted(self)
        odds = self._apply(X, lambda _, outputs, __: outputs, len(self.system_.consequents))
        return odds[:, 0] if len(self.classes_) == 2 else odds

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each class, as an array (rows, classes)."""
        check_is_fitted(self)
        return self._apply(X, _probabilities, len(self.classes_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class of each row."""
        odds = self.decision_function(X)
        return self.classes_[(odds > 0).astype(int) if odds.ndim == 1 else odds.argmax(axis=1)]


def _probabilities(_: np.ndarray, odds: np.ndarray, dtype: np.dtype) -> np.ndarray:
    chances = sigmoid(odds.astype(dtype, copy=False))
    if odds.shape[1] == 1:
        return np.concatenate([1 - chances, chances], axis=1)
    return chances / chances.sum(axis=1, keepdims=True)


def _read_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("sample_weight must be finite, not negative, and not all zero.")
    return weights
