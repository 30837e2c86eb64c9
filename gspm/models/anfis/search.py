"""Training by a metaheuristic. An agent is a step away from the start, never a position.

So the start is the origin, and the optimisers that are drawn to the origin are drawn to a sound
model. Every coordinate runs from -1 to 1, and is scaled here to what it moves.
"""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from gspm.models.anfis.consequents import Solution, Solver
from gspm.models.anfis.kernels import squared_errors
from gspm.models.anfis.system import Premises
from gspm.models.memory import aligned
from gspm.optimize import Result, minimize

SEARCHES = ("premise", "all")
# The longest move of a centre, in sigmas, and of the logarithm of a width; and how much of the
# box the first agents fill. Agents strewn over all of it are far worse than the start, and DE then
# spends its whole budget on finding the way back.
PREMISE_REACH, PREMISE_SPREAD = 0.5, 0.4
JOINT_REACH, JOINT_SPREAD = 0.4, 0.15
TRUSTED_ROWS = 15  # rows a parameter, from which the joint search has its whole reach
BEARABLE = 0.01  # the share by which the farthest first agents may raise the squared error
# The published steps suit some ten coordinates, and here there are hundreds.
MANY_COORDINATES = {
    "fa": {"first_noise": 0.1, "last_noise": 0.005},
    "ba": {"selected": 0.8, "recruits": 0.02, "last_radius": 0.25},
}


@dataclass
class Search:
    """One run of an optimiser; the estimators document the fields."""

    method: str
    population: int
    max_evaluations: int
    options: Mapping[str, float] | None
    jobs: int
    rng: np.random.Generator

    def premises(
        self, solver: Solver, start: Premises, solution: Solution
    ) -> tuple[Premises, np.ndarray]:
        """Search the premises, solving the consequents of each. Return the best, and the history.

        Besides every number of every set, an agent holds one factor for all the widths of each
        input. It lets a short search mute an input, which otherwise takes a move in every rule.
        """
        inputs = start.antecedents.shape[1]
        input_of = np.empty(len(start.sets), int)
        input_of[start.antecedents] = np.arange(inputs)
        # A short search cannot explore hundreds of coordinates, and only blurs them by trying.
        focus = min(1.0, self.max_evaluations / (2 * len(start.sets) * start.free))
        reach = _reach(start, focus**0.5 * PREMISE_REACH)
        widths = start.width_numbers
        # A normal prior on the steps, firmer where few rows could be fitted by chance.
        caution = np.repeat([1, focus], [inputs, reach.size]) * (2 + 1500 / solver.rows.total)
        problem = solver.linearise(solution.outputs)

        def decode(agent: np.ndarray) -> Premises:
            steps = agent[inputs:].reshape(reach.shape) * reach
            steps[:, widths] += agent[input_of, None]
            return start.moved(steps)

        def costs(agents: np.ndarray) -> np.ndarray:
            solved = (
                solver.solve_linearised(decode(a), solution.penalty, *problem) for a in agents
            )
            surprises = (caution * agents**2).sum(axis=1)
            return np.array([*map(solver.cost, solved, surprises)])

        result = self._minimize(costs, inputs + reach.size, PREMISE_SPREAD)
        return decode(result.x), result.history

    def everything(
        self, solver: Solver, start: Premises, solution: Solution
    ) -> tuple[Premises, np.ndarray, np.ndarray]:
        """Search premises and consequents for the lowest RMSE. Return both, and the history."""
        rows = replace(solver.rows, dtype=np.dtype(np.float32))
        data = rows.blocks, rows.block_targets, rows.block_weights, rows.logistic
        rules = start.antecedents, start.kinds, start.log_weights
        single = replace(start, sets=start.sets.astype(np.float32))
        # With few rows a parameter, a lower RMSE is mostly noise fitted: keep nearer the start.
        parameters = len(start.sets) * start.free + solution.consequents.size
        trust = min(1.0, rows.total / (TRUSTED_ROWS * parameters)) ** 0.5
        reach = _reach(single, trust * JOINT_REACH)
        leeway = (trust * solver.standard_errors(solution)).astype(np.float32)
        consequents = solution.consequents.astype(np.float32)

        width = rows.blocks.shape[2]
        shapes = (1, len(start.antecedents), width), rows.block_targets.shape, (2, width)

        def steps(agents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return (
                agents[:, : reach.size].reshape(-1, *reach.shape) * reach,
                agents[:, reach.size :].reshape(-1, *leeway.shape) * leeway,
            )

        def errors(agents: np.ndarray) -> np.ndarray:
            moves, changes = steps(agents)
            scratch = (aligned(shape, rows.dtype) for shape in shapes)
            sums = squared_errors(
                *data, *rules, single.moved_sets(moves), consequents + changes, *scratch
            )
            return np.sqrt(sums / (rows.total * len(consequents)))

        # A close fit rests on parameters that cancel, and any long step wrecks it. Errors grow
        # with the square of a step, so a few trial steps tell how far to shrink the box.
        dimensions = reach.size + leeway.size
        trials = self.rng.uniform(-JOINT_SPREAD, JOINT_SPREAD, (4, dimensions)).astype(np.float32)
        before, *after = errors(np.vstack([0 * trials[0], trials, -trials])) ** 2
        if (damage := np.mean(after) - before) > BEARABLE * before:
            shrinking = float(BEARABLE * before / damage) ** 0.5
            reach, leeway = shrinking * reach, shrinking * leeway

        result = self._minimize(errors, dimensions, JOINT_SPREAD)
        (move,), (change,) = steps(result.x[None])
        return start.moved(move), solution.consequents + change, result.history

    def _minimize(
        self, score: Callable[[np.ndarray], np.ndarray], dimensions: int, spread: float
    ) -> Result:
        # One pool for the whole search: starting threads takes as long as scoring ten agents.
        with ThreadPoolExecutor(self.jobs) as pool:

            def objective(agents: np.ndarray) -> np.ndarray:
                share = -(-len(agents) // self.jobs)
                starts = range(share, len(agents), share)
                running = [pool.submit(score, agents[i : i + share]) for i in starts]
                return np.concatenate([score(agents[:share]), *(job.result() for job in running)])

            return minimize(
                objective,
                np.tile(np.array([-1, 1], np.float32), (dimensions, 1)),
                self.method,
                self.population,
                self.max_evaluations,
                self.rng,
                x0=np.zeros(dimensions),
                spread=spread,
                options={**MANY_COORDINATES.get(self.method, {}), **(self.options or {})},
            )


def _reach(premises: Premises, size: float) -> np.ndarray:
    """Return the longest step of each number: a share of the set's width, or a logarithm."""
    reach = np.full((len(premises.sets), premises.free), size, premises.sets.dtype)
    reach[:, 0] = size * premises.sets[:, 1] / premises.widths_a_sigma
    return reach
