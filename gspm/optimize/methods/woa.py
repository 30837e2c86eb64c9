"""The whale optimisation algorithm (Mirjalili and Lewis 2016)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm, amplitude: float = 2.0, spiral: float = 1.0, greedy: bool = True
) -> Iterator[None]:
    """Let each whale close in on the best point or on another whale, or spiral round the best.

    `spiral` is the paper's b. As in the authors' code, the other whale is drawn for each
    coordinate, and the spiral tightens with time. Their whales always move; `greedy` ones move
    only to better points, which keeps the pod from collapsing onto one.
    """
    size, dimensions = swarm.x.shape
    move = swarm.move_if_better if greedy else swarm.move
    while True:
        x, best = swarm.x, swarm.best
        r1, r2, coin, r3 = swarm.uniform(4, size, 1)
        a, c = amplitude * (1 - swarm.time) * (2 * r1 - 1), 2 * r2
        turn = 1 - (2 + swarm.time) * r3
        other = np.take_along_axis(x, swarm.rng.integers(size, size=(size, dimensions)), axis=0)
        target = np.where(np.abs(a) < 1, best, other)
        encircling = target - a * np.abs(c * target - x)
        spiralling = best + np.abs(best - x) * (np.exp(spiral * turn) * np.cos(2 * np.pi * turn))
        move(np.where(coin < 0.5, encircling, spiralling))
        yield
