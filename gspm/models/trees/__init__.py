"""Forests and boosting: grown by scikit-learn, kept as flat arrays, predicted by one kernel."""

from gspm.models.trees.boosting import BoostingClassifier, BoostingRegressor
from gspm.models.trees.forest import ForestClassifier, ForestRegressor

__all__ = ["BoostingClassifier", "BoostingRegressor", "ForestClassifier", "ForestRegressor"]
