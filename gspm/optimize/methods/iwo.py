"""Invasive weed optimisation (Mehrabian and Lucas 2006)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm,
    fewest_seeds: int = 0,
    most_seeds: int = 5,
    first_scatter: float = 0.05,
    last_scatter: float = 1e-5,
    modulation: float = 2.0,
) -> Iterator[None]:
    """Let fitter plants scatter more seeds, ever closer to home; the best plants survive.

    The scatters are standard deviations, as shares of the box.
    """
    while True:
        seeds = fewest_seeds + (most_seeds - fewest_seeds) * (1 - swarm.shortfall())
        parents = np.repeat(swarm.x, seeds.astype(int), axis=0)
        scatter = (1 - swarm.time) ** modulation * (first_scatter - last_scatter) + last_scatter
        swarm.keep_best(parents + scatter * swarm.span * swarm.normal(*parents.shape))
        yield
