"""A network of one hidden layer, trained by Levenberg-Marquardt in three forms."""

from gspm.models.network.estimator import FORMS, NetworkRegressor

__all__ = ["FORMS", "NetworkRegressor"]
