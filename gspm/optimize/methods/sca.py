"""The sine cosine algorithm (Mirjalili 2016)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(swarm: Swarm, amplitude: float = 2.0, greedy: bool = True) -> Iterator[None]:
    """Swing each coordinate by a shrinking multiple of its distance from the best point.

    The paper tosses a coin between sine and cosine. Over a whole turn they have the same
    distribution, so the sine serves for both. Its agents always move, which finds little unless the
    optimum is at the origin; `greedy` agents move only to better points.
    """
    move = swarm.move_if_better if greedy else swarm.move
    while True:
        swing = amplitude * (1 - swarm.time) * np.sin(2 * np.pi * swarm.uniform())
        move(swarm.x + swing * np.abs(2 * swarm.uniform() * swarm.best - swarm.x))
        yield
