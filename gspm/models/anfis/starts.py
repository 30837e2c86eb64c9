"""The rules that training starts from: clusters of the rows, or a grid."""

from dataclasses import dataclass

import numpy as np

from gspm.errors import LimitError
from gspm.models.anfis.clustering import fuzzy_c_means, gaps, k_means, subtractive
from gspm.models.anfis.consequents import Solution, Solver
from gspm.models.anfis.rows import Rows
from gspm.models.anfis.system import HALF_HEIGHT, Premises, shaped_sets

INITS = ("kmeans", "fcm", "subtractive", "grid")
MOST_CONSEQUENTS = 2_500  # their normal equations take 50 MB, and time grows with the cube
CLUSTERED_ROWS = 1_500
WIDTH = 0.6  # the first sigma of k-means clusters, as a share of the gap between neighbours
WIDENING, MOST_WIDENING = 1.6, 8


@dataclass
class Layout:
    """How to place the first rules; the estimators document the fields. None means automatic."""

    init: str
    kind: int
    n_rules: int | None
    n_sets: int | None
    radius: float

    def start(self, solver: Solver, rng: np.random.Generator) -> tuple[Premises, Solution]:
        """Return the first premises and their solved consequents."""
        rows = solver.rows
        if self.init == "grid":
            premises = self._grid(rows, solver.terms)
            return premises, solver.settle(premises)
        count = self.n_rules or automatic_rules(rows.total, solver.terms)
        _check_size(count, solver.terms, "Lower n_rules, or use fewer inputs or order=0.")
        sample = rows.thinned(CLUSTERED_ROWS, rng)
        if self.init != "kmeans":
            return self._widen(solver, *self._joint_clusters(sample, count, rng))[:2]
        centres, sigmas = _k_means(sample, np.ones(rows.inputs.shape[1]), count, rng)
        premises, solution, factor = self._widen(solver, centres, sigmas)

        # Rules are needed along the inputs whose slopes differ between them: cluster again there.
        bending = (solution.coefficients[:, 1:, :-1] ** 2).sum(axis=(0, 1))
        if solver.ridge is None and len(bending) > 1 and bending.any():
            stretch = np.maximum((bending / bending.max()) ** 0.25, 0.1)
            centres, sigmas = _k_means(sample, stretch, count, rng)
            warm = solution if len(centres) == len(premises.antecedents) else None
            other, solved, _ = self._widen(
                solver, centres, sigmas * max(1, factor / WIDENING), warm
            )
            if solver.cost(solved, surprise=len(stretch)) < solver.cost(solution):
                return other, solved
        return premises, solution

    def _widen(
        self, solver: Solver, centres: np.ndarray, sigmas: np.ndarray, warm: Solution | None = None
    ) -> tuple[Premises, Solution, float]:
        """Make a rule of each cluster, and widen the sets for as long as the evidence rises.

        Published widths suit a few inputs. With many, the product of memberships turns crisp.
        """
        sigmas = np.broadcast_to(np.where(sigmas > 1e-3, sigmas, 1.0), centres.shape).ravel()
        antecedents = np.arange(centres.size).reshape(centres.shape)
        premises = self._premises(antecedents, centres.ravel(), sigmas, solver.rows)
        solution, factor = solver.settle(premises, warm), 1.0
        while solver.ridge is None and factor < MOST_WIDENING:
            widths = factor * WIDENING * sigmas
            wider = self._premises(antecedents, centres.ravel(), widths, solver.rows)
            # Wider sets differ less, so the same surface takes larger offsets.
            solved = solver.settle(wider, solution, loosening=WIDENING**3)
            if solver.cost(solved, surprise=2) >= solver.cost(solution):
                break
            premises, solution, factor = wider, solved, factor * WIDENING
        return premises, solution, factor

    def _joint_clusters(
        self, rows: Rows, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        # As in MATLAB's genfis, inputs and output are clustered together.
        inputs = rows.inputs.shape[1]
        points = np.column_stack([rows.inputs, rows.targets])
        if self.init == "subtractive":
            exact = self.n_rules is not None
            most = count if exact else min(2 * count, MOST_CONSEQUENTS // (inputs + 1))
            centres, sigmas = subtractive(points, rows.weights, self.radius, max(most, 1), exact)
            return centres[:, :inputs], sigmas[:inputs]
        centres, memberships = fuzzy_c_means(points, rows.weights, count, rng)
        centres = centres[:, :inputs]
        # Each row suggests the sigma at which a Gaussian would give it its membership.
        depth = np.sqrt(-2 * np.log(np.clip(memberships, 1e-300, 0.9)))
        share = rows.weights / rows.total / depth
        return centres, np.array(
            [s @ np.abs(rows.inputs - c) for s, c in zip(share, centres, strict=True)]
        )

    def _grid(self, rows: Rows, terms: int) -> Premises:
        low, high = rows.inputs.min(axis=0), rows.inputs.max(axis=0)
        varying = int((high > low).sum())
        each = self.n_sets or max(2, round((self.n_rules or 1) ** (1 / max(varying, 1))))
        _check_size(
            each**varying,
            terms,
            f"That is a grid of {each} sets on each of {varying} inputs. "
            "Use init='kmeans', whose rules do not multiply with the inputs.",
        )
        counts = np.where(high > low, each, 1)
        centres = np.concatenate([*map(np.linspace, low, high, counts)])
        half = np.where(high > low, high - low, 1) / (2 * (each - 1))
        strides = counts[::-1].cumprod()[::-1] // counts
        choices = np.arange(each**varying)[:, None] // strides % counts
        antecedents = choices + counts.cumsum() - counts
        return self._premises(antecedents, centres, np.repeat(half / HALF_HEIGHT, counts), rows)

    def _premises(
        self, antecedents: np.ndarray, centres: np.ndarray, sigmas: np.ndarray, rows: Rows
    ) -> Premises:
        sets = shaped_sets(centres, sigmas, self.kind).astype(rows.dtype)
        kinds = np.full(len(sets), self.kind)
        return Premises(antecedents, kinds, np.zeros(len(antecedents)), sets)


def _k_means(
    rows: Rows, stretch: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres and sigmas of clusters found with each input multiplied by `stretch`."""
    centres = k_means(rows.inputs * stretch, rows.weights, count, rng)
    return centres / stretch, WIDTH * np.median(gaps(centres)) / stretch


def automatic_rules(rows: float, terms: int) -> int:
    """Return more rules for more rows. The penalties, not this count, guard against overfitting."""
    return max(1, int(min(4 * rows ** (1 / 6), 20, max(8, 240 / terms), 1_000 / terms)))


def _check_size(rules: int, terms: int, repair: str) -> None:
    if rules * terms > MOST_CONSEQUENTS:
        count = f"{rules:,}" if rules < 10**12 else "Over a trillion"
        raise LimitError(
            f"{count} rules of {terms} coefficients each are too many: the limit is "
            f"{MOST_CONSEQUENTS:,} coefficients in all. {repair}"
        )
