"""Differential evolution, rand/1/bin (Storn and Price 1997)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(swarm: Swarm, weight: float = 0.5, crossover: float = 0.9) -> Iterator[None]:
    """Cross each agent with a mutant made from three others, and keep the better of the two.

    `weight` is the paper's F and `crossover` its CR.
    """
    while True:
        x = swarm.x
        a, b, c = swarm.others(3)
        mutant = x[a] + weight * (x[b] - x[c])
        crossed = swarm.uniform() < crossover
        crossed[swarm.one_coordinate(len(x))] = True
        swarm.move_if_better(np.where(crossed, mutant, x))
        yield
