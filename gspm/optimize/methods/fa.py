"""The firefly algorithm (Yang 2009), with one evaluation a firefly in each iteration."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm,
    attraction: float = 1.0,
    least_attraction: float = 0.2,
    absorption: float = 1.0,
    first_noise: float = 0.25,
    last_noise: float = 1e-4,
) -> Iterator[None]:
    """Move each firefly towards every brighter one, from the dimmest of them to the brightest.

    Distances are shares of the box's diagonal, so that attraction survives in many dimensions.
    They are measured at the start of the iteration, which turns a firefly's chain of moves into
    one weighted mean. The noise, a share of the box, is added once and shrinks geometrically.
    """
    unit = np.where(swarm.span > 0, swarm.span, 1) * len(swarm.span) ** 0.5
    while True:
        order = swarm.f.argsort(kind="stable")
        x, f = swarm.x[order], swarm.f[order]
        scaled = (x - x[0]) / unit
        products = scaled @ scaled.T
        squared_distance = products.diagonal()[:, None] + products.diagonal() - 2 * products
        pull = least_attraction + (attraction - least_attraction) * np.exp(
            -absorption * squared_distance
        )
        pull *= f < f[:, None]
        # What is left of a firefly's position after the moves towards fireflies j, j - 1, ... 0.
        left = np.cumprod(1 - pull, axis=1)
        pull[:, 1:] *= left[:, :-1]
        pull[pull < 1e-20] = 0  # subnormal weights would slow the product a hundredfold
        noise = first_noise * (last_noise / first_noise) ** swarm.time
        moved = x + pull @ x - pull.sum(axis=1, keepdims=True) * x
        swarm.move(moved + noise * swarm.span * (swarm.uniform() - 0.5))
        yield
