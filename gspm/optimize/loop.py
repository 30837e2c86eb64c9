"""The loop that every optimiser shares: checks, seeding, budget, history and progress."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature

import numpy as np
from numpy.typing import ArrayLike

from gspm.errors import InputError, suggest
from gspm.optimize.methods import METHODS
from gspm.optimize.swarm import Objective, Swarm
from gspm.threads import serial_blas

SMALLEST_POPULATION = 4  # DE needs three agents besides the one it moves


@dataclass(frozen=True)
class Result:
    """The best point `x`, its value `fun`, and the number of evaluations `nfev`.

    `history` has two columns, evaluations spent and the best value so far. Its first row is the
    start, and one row follows for each iteration.
    """

    x: np.ndarray
    fun: float
    nfev: int
    history: np.ndarray


def minimize(
    objective: Objective,
    bounds: ArrayLike,
    method: str = "de",
    population: int = 50,
    max_evaluations: int = 10_000,
    seed: int | np.random.Generator | None = 0,
    *,
    x0: ArrayLike | None = None,
    spread: float = 1.0,
    options: Mapping[str, float] | None = None,
    progress: Callable[[int, float], object] | None = None,
) -> Result:
    """Minimise a function in a box with a population metaheuristic.

    Parameters
    ----------
    objective : callable
        Maps (agents, dimensions) to (agents,), without changing its argument. NaN counts as the
        worst value.
    bounds : array of shape (dimensions, 2)
        Lowest and highest value of each coordinate. With float32 bounds the search is in float32.
    method : str
        A key of `METHODS`.
    population : int
        Number of agents, at least 4.
    max_evaluations : int
        Exactly this many points are scored, the first population included.
    seed : int, Generator or None
        The same seed gives the same result.
    x0 : array of shape (dimensions,), optional
        A point to search around. It is the first agent, so the result is never worse, and it is
        the origin for the methods that are drawn towards the origin.
    spread : float
        With `x0`, the first agents go from there up to this share of the way to uniform points.
    options : dict, optional
        Settings of the method: the keyword arguments of ``METHODS[method]``.
    progress : callable, optional
        Called after each iteration with the evaluations spent and the best value.

    Examples
    --------
    >>> result = minimize(lambda x: ((x - 3) ** 2).sum(axis=1), [(-10, 10)] * 2, "pso")
    >>> result.x.round(3).tolist(), result.nfev
    ([3.0, 3.0], 10000)
    """
    options = options or {}
    _check_method(method, options)
    _check_sizes(population, max_evaluations, spread)
    low, high = _read_bounds(bounds)
    origin = np.zeros_like(low) if x0 is None else _read_start(x0, low, high)

    def restore(points: np.ndarray) -> np.ndarray:
        return np.clip(points + origin, low, high)

    shifted = (lambda points: objective(restore(points))) if origin.any() else objective
    swarm = Swarm(
        shifted, low - origin, high - origin, max_evaluations, np.random.default_rng(seed)
    )
    with serial_blas():
        swarm.move(_first_agents(swarm, population, None if x0 is None else spread))
        history = [] if x0 is None or swarm.spent == 1 else [(1, float(swarm.f[0]))]
        history.append((swarm.spent, swarm.best_value))
        iterations = METHODS[method](swarm, **options)
        while swarm.spent < max_evaluations:
            next(iterations)
            if swarm.spent == history[-1][0]:
                raise InputError(f"With options {dict(options)}, {method} tries no new points.")
            history.append((swarm.spent, swarm.best_value))
            if progress:
                progress(*history[-1])
    return Result(restore(swarm.best), swarm.best_value, swarm.spent, np.array(history))


def _first_agents(swarm: Swarm, population: int, spread: float | None) -> np.ndarray:
    """Strew agents over the box or, with a `spread`, around the origin."""
    agents = swarm.low + swarm.uniform(population, len(swarm.low)) * swarm.span
    if spread is not None:
        # In many dimensions only a short step is likely to beat a good start, so lengths vary.
        agents *= spread * np.linspace(0, 1, population)[:, None]
    return agents


def _check_method(method: str, options: Mapping[str, float]) -> None:
    if method not in METHODS:
        raise InputError(f"There is no optimiser {method!r}. {suggest(str(method), METHODS)}")
    _, *known = signature(METHODS[method]).parameters
    for name in options:
        if name not in known:
            raise InputError(f"{method} has no option {name!r}. {suggest(name, known)}")


def _check_sizes(population: int, max_evaluations: int, spread: float) -> None:
    for name, value, least in [
        ("population", population, SMALLEST_POPULATION),
        ("max_evaluations", max_evaluations, 1),
    ]:
        if not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
    if not 0 < spread <= 1:
        raise InputError(f"spread must be above 0 and at most 1, not {spread!r}.")


def _read_bounds(bounds: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    box = np.asarray(bounds)
    if box.ndim != 2 or box.shape[1] != 2 or not len(box):
        raise InputError(f"bounds has shape {box.shape}. Give one (low, high) for each dimension.")
    low, high = np.array(box.T, dtype=np.float32 if box.dtype == np.float32 else float, order="C")
    wrong = np.flatnonzero(~(np.isfinite(low) & np.isfinite(high) & (low <= high)))
    if wrong.size:
        raise InputError(
            f"bounds[{wrong[0]}] is {box[wrong[0]].tolist()}. Give two finite numbers, low first."
        )
    return low, high


def _read_start(x0: ArrayLike, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    start = np.asarray(x0, dtype=low.dtype)
    if start.shape != low.shape or not ((low <= start) & (start <= high)).all():
        raise InputError(f"x0 must be a point of {len(low)} coordinates inside the bounds.")
    return start
