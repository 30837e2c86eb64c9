"""Adaptive neuro-fuzzy inference systems (Jang 1993) as scikit-learn estimators."""

from gspm.models.anfis.estimators import ANFISClassifier, ANFISRegressor

__all__ = ["ANFISClassifier", "ANFISRegressor"]
