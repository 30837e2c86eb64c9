"""Hybrid learning (Jang 1993): least squares for the consequents, descent for the premises."""

from dataclasses import dataclass, field

import numpy as np

from gspm.models.anfis.consequents import Solution, Solver
from gspm.models.anfis.kernels import add_gradient
from gspm.models.anfis.rows import Rows
from gspm.models.anfis.system import Premises

LONGEST_STEP = 2.0
SETBACK = 1.01  # a step that raises the cost by more than this is undone
CONVINCING = 1.5  # standard errors


@dataclass
class StepRule:
    """Jang's step: 10 % longer after four falls of the error, 10 % shorter after two zigzags."""

    length: float
    errors: list[float] = field(default_factory=list)

    def after(self, error: float) -> float:
        """Return the length of the step that follows an epoch with this error."""
        self.errors.append(error)
        changes = np.sign(np.diff(self.errors[-5:])).tolist()
        if changes in ([-1, -1, -1, -1], [1, -1, 1, -1]):
            self.length *= 1.1 if changes[0] < 0 else 0.9
            self.errors = [error]
        return self.length


def premise_gradient(rows: Rows, premises: Premises, solution: Solution) -> np.ndarray:
    """Return the gradient of half the deviance by the steps that `Premises.moved` takes."""
    errors = rows.block_weights * (rows.expected(solution.outputs) - rows.block_targets)
    lines = rows.blocks[:, -solution.consequents.shape[2] :]
    blame = np.zeros_like(solution.strengths)
    for k, consequents in enumerate(solution.consequents):
        blame += errors[:, k, None] * (consequents @ lines - solution.outputs[:, k, None])
    blame *= solution.strengths
    gradient = np.zeros(premises.sets.shape)
    add_gradient(rows.blocks, premises.antecedents, premises.kinds, premises.sets, blame, gradient)
    return gradient[:, : premises.free]


def learn(
    solver: Solver,
    premises: Premises,
    solution: Solution,
    checking: Rows | None,
    epochs: int,
    step_size: float,
    patience: int,
) -> tuple[Premises, Solution, int, np.ndarray]:
    """Return the best epoch's model and number, and each epoch's training and checking loss.

    The first epoch is the start. With `checking` rows the best epoch is theirs, and training stops
    `patience` epochs after it. It must beat the start convincingly, since a few rows are sure to
    favour some epoch by chance.
    """
    rows, step = solver.rows, StepRule(step_size)
    best, best_epoch, lowest = (premises, solution), 0, np.inf
    start, losses = best, []
    for epoch in range(epochs):
        if epoch:
            premises, solution = _epoch(solver, premises, solution, step)
        loss = judged = rows.loss(solution.deviance)
        if checking:
            judged = checking.loss(float(_deviances(checking, premises, solution).sum()))
        losses.append((loss, judged if checking else np.nan))
        if judged < lowest:
            best, best_epoch, lowest = (premises, solution), epoch, judged
        if checking and epoch - best_epoch >= patience:
            break
    if checking and not _convincing(_deviances(checking, *start) - _deviances(checking, *best)):
        best, best_epoch = start, 0
    return *best, best_epoch + 1, np.array(losses)


def _epoch(
    solver: Solver, premises: Premises, solution: Solution, step: StepRule
) -> tuple[Premises, Solution]:
    gradient, cost = premise_gradient(solver.rows, premises, solution), solver.cost(solution)
    length = min(step.after(cost), LONGEST_STEP)
    moved = premises.moved(-length * gradient / (np.linalg.norm(gradient) or 1))
    solved = solver.improve(moved, solution)
    if solver.cost(solved) <= SETBACK * cost:
        return moved, solved
    # Jang's rule would take scores of epochs to recover from a step that is far too long.
    step.length = length / 2
    return premises, solution


def _deviances(rows: Rows, premises: Premises, solution: Solution) -> np.ndarray:
    return rows.deviances(premises.evaluate(rows.blocks, solution.consequents)[1])


def _convincing(gains: np.ndarray) -> bool:
    """A paired test of the rows' gains, which one lucky outlier cannot pass."""
    return gains.sum() > CONVINCING * np.linalg.norm(gains)
