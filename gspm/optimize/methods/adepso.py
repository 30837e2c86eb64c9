"""A-DEPSO, an adaptive hybrid of DE and PSO (Ahmadianfar et al. 2022)."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm, beta: float = 30.0, delta: float = 0.9, sigma: float = 1.0
) -> Iterator[None]:
    """Blend a DE and a PSO move, cross it with the best point, and sometimes leap chaotically.

    The paper gives no values for `beta` (the frequency of DE's weight), `delta` (the first
    inertia) or `sigma` (here the standard deviation of a normal leap): the defaults are ours.
    Selection is greedy, so each agent is its own best point and the paper's terms in it vanish.
    """
    size = len(swarm.x)
    velocity = np.zeros_like(swarm.x)
    mean_rate, chaos = 0.5, 0.7
    while True:
        x, best, time = swarm.x, swarm.best, swarm.time
        share, leaps, coin = swarm.uniform(3, size, 1)
        weight_noise, rate_noise, leap_noise = swarm.normal(3, size, 1)
        a, b = swarm.others(2)
        difference, fading = x[a] - x[b], float(np.exp(-time))

        weight = float(np.sin(beta * np.pi * time)) * fading * (0.5 + 0.15 * weight_noise)
        velocity = delta * fading * velocity + 1.5 * swarm.uniform() * (best - x)
        mutant = x + share * velocity + (1 - share) * weight * difference

        rate = np.clip(mean_rate + 0.1 * rate_noise, 0, 1)
        draw = swarm.uniform()
        draw[swarm.one_coordinate(size)] = -1
        # Masks multiply faster than np.where branches on coin tosses.
        trial = mutant * (draw < rate / 2) + best * (draw >= rate)
        trial += x * ((draw >= rate / 2) & (draw < rate))

        chaos = 4 * chaos * (1 - chaos)
        leap = sigma * leap_noise
        afar, near = ((leaps < chaos) & side for side in (coin < 0.5, coin >= 0.5))
        afar, near = afar[:, 0], near[:, 0]
        trial[afar] += leap[afar] * (2 * swarm.normal(afar.sum(), len(best)) * best - x[afar])
        trial[near] = best + leap[near] * difference[near]

        improved = swarm.move_if_better(trial)
        if improved.any():
            mean_rate = 0.9 * mean_rate + 0.1 * float(rate[improved].mean())
        yield
