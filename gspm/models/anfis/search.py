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
from gspm.optimize import Result, minimize

SEARCHES = ("premise", "all")
P = dict(
    centre=0.5,
    width=0.5,
    shared=1.0,
    spread=0.3,
    all_centre=0.25,
    all_width=0.25,
    cons=1.0,
    all_spread=0.1,
)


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
        reach = _reach(start, P["centre"], P["width"])
        widths = start.width_numbers
        problem = solver.linearise(solution.outputs)

        def decode(agent: np.ndarray) -> Premises:
            steps = agent[inputs:].reshape(reach.shape) * reach
            steps[:, widths] += P["shared"] * agent[input_of, None]
            return start.moved(steps)

        def costs(agents: np.ndarray) -> np.ndarray:
            solved = (
                solver.solve_linearised(decode(a), solution.penalty, *problem) for a in agents
            )
            return np.array([solver.cost(each) for each in solved])

        result = self._minimize(costs, inputs + reach.size, P["spread"])
        return decode(result.x), result.history

    def everything(
        self, solver: Solver, start: Premises, solution: Solution
    ) -> tuple[Premises, np.ndarray, np.ndarray]:
        """Search premises and consequents for the lowest RMSE. Return both, and the history."""
        rows = replace(solver.rows, dtype=np.dtype(np.float32))
        data = rows.blocks, rows.block_targets, rows.block_weights, rows.logistic
        rules = start.antecedents, start.kinds, start.log_weights
        single = replace(start, sets=start.sets.astype(np.float32))
        reach = _reach(single, P["all_centre"], P["all_width"])
        leeway = (P["cons"] * solver.standard_errors(solution)).astype(np.float32)
        consequents = solution.consequents.astype(np.float32)

        def steps(agents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return (
                agents[:, : reach.size].reshape(-1, *reach.shape) * reach,
                agents[:, reach.size :].reshape(-1, *leeway.shape) * leeway,
            )

        def errors(agents: np.ndarray) -> np.ndarray:
            moves, changes = steps(agents)
            sums = squared_errors(*data, *rules, single.moved_sets(moves), consequents + changes)
            return np.sqrt(sums / (rows.total * len(consequents)))

        result = self._minimize(errors, reach.size + leeway.size, P["all_spread"])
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
                np.tile(np.float32([-1, 1]), (dimensions, 1)),
                self.method,
                self.population,
                self.max_evaluations,
                self.rng,
                x0=np.zeros(dimensions),
                spread=spread,
                options=self.options,
            )


def _reach(premises: Premises, centre: float, width: float) -> np.ndarray:
    """Return the longest step of each number: a share of the set's width, or a logarithm."""
    reach = np.full((len(premises.sets), premises.free), width, premises.sets.dtype)
    reach[:, 0] = centre * premises.sets[:, 1] / premises.widths_a_sigma
    return reach
