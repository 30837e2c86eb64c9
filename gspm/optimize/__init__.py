"""Population metaheuristics over one shared loop. They know nothing of ANFIS."""

from gspm.optimize.loop import Result, minimize
from gspm.optimize.methods import METHODS

__all__ = ["METHODS", "Result", "minimize"]
