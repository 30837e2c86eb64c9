"""Particle swarm optimisation (Kennedy and Eberhart 1995), with inertia."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm,
    inertia: float = 0.7298,
    cognitive: float = 1.4962,
    social: float = 1.4962,
    speed_limit: float = 0.1,
) -> Iterator[None]:
    """Pull each particle towards its own best point and the swarm's.

    The defaults are Clerc and Kennedy's constriction values. `speed_limit` is a share of the box.
    The swarm holds each particle's memory; the particles themselves always move.
    """
    x, velocity = swarm.x.copy(), np.zeros_like(swarm.x)
    limit = speed_limit * swarm.span
    while True:
        velocity = (
            inertia * velocity
            + cognitive * swarm.uniform() * (swarm.x - x)
            + social * swarm.uniform() * (swarm.best - x)
        )
        velocity = np.minimum(np.maximum(velocity, -limit), limit)
        x = x + velocity
        velocity[(x < swarm.low) | (x > swarm.high)] *= -1
        swarm.move_if_better(x)
        yield
