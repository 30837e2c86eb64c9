"""Simulated problems with known answers, for the benchmarks and the tests of ANFIS."""

from collections.abc import Callable

import numpy as np

from gspm.optimize import minimize

DIMENSIONS, EVALUATIONS, POPULATION = 10, 10_000, 50


def thirteen_inputs(seed: int = 0) -> tuple[np.ndarray, ...]:
    """Return 3,450 training and 5,000 test rows, as X, y, X_test, y_test.

    Five of the inputs are noise. Test AUC is about 0.82 for a linear model and 0.90 for the truth.
    """
    rng = np.random.default_rng(seed)
    X = rng.random((8450, 13))
    x = X.T
    curved = 3 * np.sin(np.pi * x[0] * x[1]) + 8 * (x[2] - 0.5) ** 2
    odds = 1.5 * (curved + 3 * x[3] - 2 * x[4] + 6 * (x[5] - 0.5) * (x[6] - 0.5) + x[7] - 3.24)
    y = (rng.random(len(X)) < 1 / (1 + np.exp(-odds))).astype(int)
    return X[:3450], y[:3450], X[3450:], y[3450:]


def _sphere(z: np.ndarray) -> np.ndarray:
    return (z**2).sum(axis=1)


def _rosenbrock(z: np.ndarray) -> np.ndarray:
    u = z + 1
    return (100 * (u[:, 1:] - u[:, :-1] ** 2) ** 2 + (u[:, :-1] - 1) ** 2).sum(axis=1)


def _rastrigin(z: np.ndarray) -> np.ndarray:
    return (z**2 - 10 * np.cos(2 * np.pi * z) + 10).sum(axis=1)


def _ackley(z: np.ndarray) -> np.ndarray:
    ripple = np.exp(np.cos(2 * np.pi * z).mean(axis=1))
    return 20 - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(axis=1))) + np.e - ripple


# Each function, and the half-width of its box.
FUNCTIONS = {
    "sphere": (_sphere, 100.0),
    "rosenbrock": (_rosenbrock, 30.0),
    "rastrigin": (_rastrigin, 5.12),
    "ackley": (_ackley, 32.0),
}


def shifted(name: str) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """Return a test function whose minimum, 0, lies away from the origin, and its bounds."""
    function, half = FUNCTIONS[name]
    i = np.arange(1, DIMENSIONS + 1)
    optimum = half * (-1.0) ** i * (0.2 + 0.04 * i)
    return lambda x: function(x - optimum), np.tile([-half, half], (DIMENSIONS, 1))


def median_minimum(method: str, name: str, seeds: int) -> float:
    """Return the median of what an optimiser, or "uniform" sampling, finds on one function."""
    objective, bounds = shifted(name)

    def lowest(seed: int) -> float:
        if method == "uniform":
            points = np.random.default_rng(seed).uniform(*bounds.T, (EVALUATIONS, DIMENSIONS))
            return objective(points).min()
        return minimize(objective, bounds, method, POPULATION, EVALUATIONS, seed).fun

    return float(np.median([lowest(seed) for seed in range(seeds)]))
