"""The THEN side of the rules, by ridge regression with penalties chosen by Bayesian evidence.

Each rule's linear model is the mean model of all rules plus an offset. The offsets and the mean
have penalties of their own, so with little data ANFIS falls back on one linear model.
The updates of the penalties are those of MacKay (1992), Bayesian interpolation.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.linalg import cho_solve, helmert
from scipy.linalg.lapack import dtrtri

from gspm.models.anfis.gram import gram_matrix
from gspm.models.anfis.rows import Rows
from gspm.models.anfis.system import Premises

LEAST_CURVATURE = 1e-3  # of the log loss; damps Newton's step on rows that are all but certain
INTERCEPT_PENALTY = 1e-6
POOLING = 8.0  # in degrees of freedom: how far an input's penalty is drawn to that of all inputs
SETTLED = 3e-4  # re-solving stops once the cost changes by less than this share
MOST_ROUNDS = 25
OVERSHOOT = 1.2
STIFFENING = 4.0
LEFT_OUT_ROWS = 20_000


@dataclass
class Solution:
    """Solved `consequents`, with their `strengths` and `outputs` on the `rows`.

    `coefficients` (outputs, rules, terms) holds the mean model and then the offsets, as `penalty`
    does. `factors` are the Cholesky factors of the penalised normal equations.
    """

    rows: Rows
    consequents: np.ndarray
    coefficients: np.ndarray
    penalty: np.ndarray
    factors: list[np.ndarray]
    strengths: np.ndarray
    outputs: np.ndarray
    deviance: float

    def variances(self) -> np.ndarray:
        """Return the posterior variance of each coefficient, in units of the noise."""
        inverses = (dtrtri(factor.T)[0] for factor in self.factors)
        diagonals = [np.einsum("ij,ij->i", inverse, inverse) for inverse in inverses]
        return np.reshape(diagonals, self.penalty.shape)


@dataclass
class Solver:
    """Solves consequents of `terms` numbers a rule. A `ridge` of None is chosen from the rows."""

    rows: Rows
    terms: int
    ridge: float | None

    def solve(
        self, premises: Premises, penalty: np.ndarray, outputs: np.ndarray | None = None
    ) -> Solution:
        """Solve by least squares or, for log odds, take one Newton step from `outputs`."""
        return self.solve_linearised(premises, penalty, *self.linearise(outputs))

    def linearise(self, outputs: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights, and weights times targets, of the least-squares problem to solve."""
        rows = self.rows
        if not rows.logistic:
            return rows.block_weights, rows.block_weights * rows.block_targets
        if outputs is None:
            outputs = np.zeros_like(rows.block_targets)
        chance = rows.expected(outputs)
        curvature = np.maximum(chance * (1 - chance), LEAST_CURVATURE)
        working = curvature * outputs + rows.block_targets - chance
        return rows.block_weights * curvature, rows.block_weights * working

    def solve_linearised(
        self, premises: Premises, penalty: np.ndarray, weights: np.ndarray, pulls: np.ndarray
    ) -> Solution:
        blocks, dtype = self.rows.blocks, self.rows.dtype
        basis = mean_and_contrasts(len(premises.antecedents))
        modes = basis.astype(dtype) @ premises.evaluate(blocks)[0]
        lines = blocks[:, -self.terms :].transpose(0, 2, 1)
        coefficients, factors = np.empty_like(penalty), []
        for k in range(len(penalty)):
            gram = gram_matrix(blocks, modes, weights[:, k], self.terms)
            diagonal = np.einsum("ii->i", gram)
            # Cover the rounding of the sums, so that collinear inputs cannot break the factoring.
            diagonal += penalty[k].ravel() + len(gram) * np.finfo(dtype).eps * diagonal
            moments = ((modes * pulls[:, k, None]) @ lines).sum(axis=0, dtype=float)
            factors.append(np.linalg.cholesky(gram))
            solved = cho_solve((factors[k].T, False), moments.ravel(), check_finite=False)
            coefficients[k] = solved.reshape(moments.shape)
        consequents = (basis.T @ coefficients).astype(dtype)
        strengths, outputs = premises.evaluate(blocks, consequents)
        deviance = self.rows.deviance(outputs)
        return Solution(
            self.rows, consequents, coefficients, penalty, factors, strengths, outputs, deviance
        )

    def first_penalty(self, rules: int) -> np.ndarray:
        if self.ridge is None:
            # The evidence can have a second peak that calls all curvature noise: begin below it.
            plenty = not self.rows.logistic and self.rows.total > 3 * rules * self.terms
            ridge = 0.01 if plenty else 1.0
        else:
            ridge = max(self.ridge, 1e-14 * self.rows.total)
        penalty = np.full((self.rows.targets.shape[1], rules, self.terms), ridge)
        penalty[:, 0, -1] = min(ridge, INTERCEPT_PENALTY)
        return penalty

    def noise(self, solution: Solution, freedom: float) -> float:
        """Return the variance of the errors, given the degrees of freedom that the fit used."""
        if self.rows.logistic:
            return 1.0
        return max(solution.deviance / max(self.rows.total - freedom, 1.0), 1e-12)

    def standard_errors(self, solution: Solution) -> np.ndarray:
        """Return how far the rows leave each rule's consequents open."""
        variances = solution.variances()
        noise = self.noise(solution, (1 - solution.penalty * variances).sum())
        return np.sqrt(noise * mean_and_contrasts(variances.shape[1]).T ** 2 @ variances)

    def next_penalty(self, solution: Solution) -> np.ndarray:
        """Return penalties under which the rows are more probable."""
        if self.ridge is not None:
            return solution.penalty
        freedom = np.clip(1 - solution.penalty * solution.variances(), 1e-9, 1)
        size = solution.coefficients**2 / self.noise(solution, freedom.sum()) + 1e-30
        penalty = solution.penalty.copy()
        if self.terms > 1:
            penalty[:, :1, :-1] = _pooled(freedom[:, :1, :-1], size[:, :1, :-1])
        if penalty.shape[1] > 1:
            penalty[:, 1:] = _pooled(freedom[:, 1:], size[:, 1:])
        least = 1e-2 if self.rows.logistic else 1e-12 * self.rows.total
        penalty = np.clip(penalty, least, 10 * self.rows.total)
        penalty[:, 0, -1] = solution.penalty[:, 0, -1]
        return penalty

    def settle(
        self, premises: Premises, start: Solution | None = None, loosening: float = 1.0
    ) -> Solution:
        """Re-solve until the penalties, and for log odds the Newton steps, change nothing much.

        A `start`, from other premises or other rows, saves rounds. The penalties on its offsets
        are divided by `loosening`.
        """
        penalty = start.penalty.copy() if start else self.first_penalty(len(premises.antecedents))
        penalty[:, 1:] /= loosening
        outputs = start.outputs if start and start.rows is self.rows else None
        solution = self.solve(premises, penalty, outputs)
        for _ in range(MOST_ROUNDS if self.rows.logistic or self.ridge is None else 0):
            before, solution = self.cost(solution), self.improve(premises, solution)
            if abs(before - self.cost(solution)) <= SETTLED * before:
                break
        return solution

    def improve(self, premises: Premises, previous: Solution) -> Solution:
        """Update the penalties and solve again. A Newton step that overshoots is taken anew."""
        penalty = self.next_penalty(previous)
        solution = self.solve(premises, penalty, previous.outputs)
        if self.rows.logistic and solution.deviance > OVERSHOOT * previous.deviance:
            return self.solve(premises, penalty, previous.outputs / 2)
        return solution

    def finish(self, premises: Premises, start: Solution) -> Solution:
        """Settle, then stiffen a regression for as long as its leave-one-out error falls.

        The evidence assumes even noise. With skewed inputs a few far rows can each bend a rule,
        which only leaving them out reveals.
        """
        best = self.settle(premises, start)
        if self.rows.logistic or self.ridge is not None or len(self.rows) > LEFT_OUT_ROWS:
            return best
        lowest = self._left_out_deviance(best)
        for _ in range(MOST_ROUNDS):
            penalty = best.penalty.copy()
            penalty[:, 1:] *= STIFFENING
            stiffer = self.solve(premises, penalty)
            deviance = self._left_out_deviance(stiffer)
            if deviance > 0.995 * lowest:
                return best
            best, lowest = stiffer, deviance
        return best

    def _left_out_deviance(self, solution: Solution) -> float:
        rows, inverse = self.rows, dtrtri(solution.factors[0].T)[0].T
        modes = mean_and_contrasts(solution.penalty.shape[1]) @ solution.strengths
        leverage = np.empty_like(solution.outputs)
        for b, block in enumerate(rows.blocks):
            design = (modes[b, :, None] * block[-self.terms :]).reshape(len(inverse), -1)
            leverage[b] = rows.block_weights[b] * ((inverse @ design) ** 2).sum(axis=0)
        errors = (solution.outputs - rows.block_targets) / np.maximum(1 - leverage, 1e-6)
        return rows.deviance(rows.block_targets + errors)

    def cost(self, solution: Solution, surprise: float = 0.0) -> float:
        """Return the penalised loss. With a chosen ridge, it is the negative evidence a row.

        The evidence charges premises for the freedom that they give the consequents, so a search
        gains nothing by fitting noise with them.
        """
        deviance = solution.deviance + float((solution.penalty * solution.coefficients**2).sum())
        if self.ridge is not None:
            return self.rows.loss(deviance)
        occam = sum(2 * np.log(factor.diagonal()).sum() for factor in solution.factors)
        occam += surprise - np.log(solution.penalty).sum()
        if self.rows.logistic:
            return self.rows.loss(deviance + occam)
        return self.rows.loss(deviance * np.exp(min(occam / self.rows.total, 100)))


def _pooled(freedom: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Return MacKay's penalty for each output and term, drawn towards the one for all terms."""
    freedom, size = freedom.sum(axis=1, keepdims=True), size.sum(axis=1, keepdims=True)
    variance = size.sum(axis=2, keepdims=True) / freedom.sum(axis=2, keepdims=True)
    return (freedom + POOLING) / (size + POOLING * variance)


@lru_cache(maxsize=4)
def mean_and_contrasts(rules: int) -> np.ndarray:
    """Return a line of ones above orthonormal contrasts between the rules."""
    return np.vstack([np.ones(rules), helmert(rules)])
