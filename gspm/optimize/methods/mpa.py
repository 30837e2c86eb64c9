"""The marine predators algorithm (Faramarzi et al. 2020)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(swarm: Swarm, step: float = 0.5, fads: float = 0.2) -> Iterator[None]:
    """Hunt in three phases, from Brownian prey to Levy predators, with an eddy after each move.

    `step` is the paper's P, and `fads` the chance of its fish aggregating devices.
    """
    size, dimensions = swarm.x.shape
    half = size // 2

    def prey(x: np.ndarray, walk: np.ndarray) -> np.ndarray:
        return x + step * swarm.uniform(*x.shape) * walk * (swarm.best - walk * x)

    def predator(x: np.ndarray, walk: np.ndarray, reach: float) -> np.ndarray:
        return swarm.best + step * reach * walk * (walk * swarm.best - x)

    while True:
        x, time = swarm.x, swarm.time
        reach = (1 - time) ** (2 * time)
        if time < 1 / 3:
            moved = prey(x, swarm.normal())
        elif time < 2 / 3:
            fleeing = prey(x[:half], _levy(swarm, half))
            hunting = predator(x[half:], swarm.normal(size - half, dimensions), reach)
            moved = np.concatenate([fleeing, hunting])
        else:
            moved = predator(x, _levy(swarm, size), reach)
        swarm.move_if_better(moved)

        chance, r = swarm.uniform(2)
        if chance < fads:
            eddy = reach * (swarm.low + swarm.uniform() * swarm.span) * (swarm.uniform() < fads)
        else:
            a, b = swarm.rng.permutation(size), swarm.rng.permutation(size)
            eddy = (fads * (1 - r) + r) * (swarm.x[a] - swarm.x[b])
        swarm.move_if_better(swarm.x + eddy)
        yield


def _levy(swarm: Swarm, count: int) -> np.ndarray:
    """Draw 0.05 times Levy steps of index 1.5 by Mantegna's method, whose sigma is 0.6966."""
    u, v = swarm.normal(2, count, len(swarm.span))
    return 0.05 * 0.6965745 * u / np.cbrt(v * v + 1e-30)
