"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(swarm: Swarm, amplitude: float = 2.0) -> Iterator[None]:
    """Send each wolf to the mean of three points, one around each of the three best so far."""
    leaders, values = swarm.x[:0], swarm.f[:0]
    while True:
        pack, values = np.concatenate([leaders, swarm.x]), np.concatenate([values, swarm.f])
        top = values.argsort(kind="stable")[:3]
        leaders, values = pack[top], values[top]
        a = amplitude * (1 - swarm.time)
        alpha, beta, delta = (
            leader - a * (2 * swarm.uniform() - 1) * np.abs(2 * swarm.uniform() * leader - swarm.x)
            for leader in leaders
        )
        swarm.move((alpha + beta + delta) / 3)
        yield
