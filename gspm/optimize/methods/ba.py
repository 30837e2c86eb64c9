"""The bees algorithm (Pham et al. 2005): not the bat algorithm, nor the artificial bee colony."""

from collections.abc import Iterator

import numpy as np

from gspm.optimize.swarm import Swarm


def iterate(
    swarm: Swarm,
    selected: float = 0.5,
    elite: float = 0.4,
    recruits: float = 0.1,
    first_radius: float = 0.5,
    last_radius: float = 0.01,
) -> Iterator[None]:
    """Send recruits to the best sites, twice as many to the elite, and scouts anywhere.

    `selected` and `recruits` are shares of the population, and `elite` of the selected sites.
    A recruit changes one coordinate within a radius, a share of the box that shrinks geometrically.
    """
    size, dimensions = swarm.x.shape
    sites = max(1, round(selected * size))
    visits = np.full(sites, max(1, round(recruits * size)))
    visits[: max(1, round(elite * sites))] *= 2
    home = np.repeat(np.arange(sites), visits)
    while True:
        order = swarm.f.argsort(kind="stable")
        x, f = swarm.x[order], swarm.f[order]
        radius = first_radius * (last_radius / first_radius) ** swarm.time * swarm.span
        bees = x[home]
        bee, coordinate = swarm.one_coordinate(len(bees))
        bees[bee, coordinate] += radius[coordinate] * (2 * swarm.uniform(len(bees)) - 1)
        scouts = swarm.low + swarm.uniform(size - sites, dimensions) * swarm.span
        points = np.concatenate([bees, scouts])
        values = swarm.evaluate(points)

        finders = np.lexsort((values[bee], home))[visits.cumsum() - visits]
        finders = finders[values[finders] < f[:sites]]
        x[home[finders]], f[home[finders]] = points[finders], values[finders]
        x[sites:], f[sites:] = points[len(bees) :], values[len(bees) :]
        swarm.x, swarm.f = x, f
        yield
