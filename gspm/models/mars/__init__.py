"""Multivariate adaptive regression splines."""

from gspm.models.mars.estimator import MARSRegressor

__all__ = ["MARSRegressor"]
