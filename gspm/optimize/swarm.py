"""What every optimiser works on: the agents, the box, the budget and the best point so far."""

from collections.abc import Callable

import numpy as np

from gspm.errors import InputError

Objective = Callable[[np.ndarray], np.ndarray]


class Swarm:
    """Agents `x`, one a row, with their values `f`, in the box from `low` to `high`."""

    x: np.ndarray
    f: np.ndarray

    def __init__(
        self,
        objective: Objective,
        low: np.ndarray,
        high: np.ndarray,
        budget: int,
        rng: np.random.Generator,
    ) -> None:
        self.objective, self.budget, self.rng = objective, budget, rng
        self.low, self.high, self.span = low, high, high - low
        self.best, self.best_value = (low + high) / 2, np.inf
        self.spent = 0

    @property
    def time(self) -> float:
        """The papers' t/T, as the share of the budget that is spent."""
        return self.spent / self.budget

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """Clip `points` to the box in place and score them. Those past the budget get infinity."""
        np.minimum(np.maximum(points, self.low, out=points), self.high, out=points)
        values = np.full(len(points), np.inf)
        count = min(len(points), self.budget - self.spent)
        if count == 0:
            return values
        scores = np.asarray(self.objective(points[:count]), dtype=float)
        if scores.shape != (count,):
            raise InputError(
                f"The objective returned shape {scores.shape} for {count} points. "
                "It must map (agents, dimensions) to (agents,)."
            )
        values[:count] = np.where(np.isnan(scores), np.inf, scores)
        self.spent += count
        leader = values.argmin()
        if values[leader] < self.best_value:
            self.best, self.best_value = points[leader].copy(), float(values[leader])
        return values

    def move(self, points: np.ndarray) -> None:
        """Send each agent to its point, better or not."""
        self.x, self.f = points, self.evaluate(points)

    def move_if_better(self, points: np.ndarray) -> np.ndarray:
        """Send each agent to its point if that is better, and say which agents moved."""
        values = self.evaluate(points)
        better = values < self.f
        self.x[better], self.f[better] = points[better], values[better]
        return better

    def keep_best(self, points: np.ndarray) -> None:
        """Pool `points` with the agents and keep as many of the best as there were agents."""
        values = np.concatenate([self.f, self.evaluate(points)])
        kept = values.argsort(kind="stable")[: len(self.x)]
        self.x, self.f = np.concatenate([self.x, points])[kept], values[kept]

    def uniform(self, *shape: int) -> np.ndarray:
        """Draw on [0, 1), by default once for each coordinate of each agent."""
        return self.rng.random(shape or self.x.shape, dtype=self.low.dtype)

    def normal(self, *shape: int) -> np.ndarray:
        """Draw standard normals, by default once for each coordinate of each agent."""
        shape = shape or self.x.shape
        # Box and Muller's transform vectorises, which NumPy's own sampler does not.
        radius, turn = self.rng.random((2, *shape), dtype=np.float32)
        draws = np.sqrt(-2 * np.log(1 - radius)) * np.cos(2 * np.pi * turn)
        return draws.astype(self.low.dtype, copy=False)

    def others(self, count: int) -> np.ndarray:
        """Draw `count` rows of agent numbers: in column i they are distinct and none is i."""
        size = len(self.x)
        keys = self.rng.random((size, size))
        np.fill_diagonal(keys, np.inf)
        return keys.argsort(axis=1)[:, :count].T

    def one_coordinate(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Draw an index that picks one coordinate in each of `count` points."""
        return np.arange(count), self.rng.integers(len(self.low), size=count)

    def shortfall(self) -> np.ndarray:
        """Scale the agents' values from 0 for the best to 1 for the worst."""
        finite = np.isfinite(self.f)
        if not finite.any():
            return np.zeros(len(self.f))
        best, worst = self.f[finite].min(), self.f[finite].max()
        return np.clip((self.f - best) / ((worst - best) or 1), 0, 1)
