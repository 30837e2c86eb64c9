"""A real-coded genetic algorithm: roulette selection, blend crossover and normal mutation."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm,
    children: float = 0.7,
    mutants: float = 0.3,
    pressure: float = 5.0,
    overshoot: float = 0.1,
    mutation_rate: float = 0.1,
    first_noise: float = 0.2,
    last_noise: float = 0.005,
) -> Iterator[None]:
    """Breed children and mutants, pool them with their parents and keep the best.

    `children` and `mutants` are shares of the population, `mutation_rate` of the coordinates.
    The noise is a standard deviation, as a share of the box, and shrinks geometrically.
    """
    size, dimensions = swarm.x.shape
    couples, changed = round(children * size / 2), round(mutants * size)
    while True:
        wheel = np.exp(-pressure * swarm.shortfall()).cumsum()
        mother, father = swarm.x[wheel.searchsorted(swarm.uniform(2, couples) * wheel[-1])]
        blend = (1 + 2 * overshoot) * swarm.uniform(couples, dimensions) - overshoot
        exchange = blend * (mother - father)

        originals = swarm.x[swarm.rng.integers(size, size=changed)]
        mutated = swarm.uniform(changed, dimensions) < mutation_rate
        mutated[swarm.one_coordinate(changed)] = True
        noise = first_noise * (last_noise / first_noise) ** swarm.time * swarm.span
        mutations = mutated * noise * swarm.normal(changed, dimensions)

        offspring = [father + exchange, mother - exchange, originals + mutations]
        swarm.keep_best(np.concatenate(offspring))
        yield
