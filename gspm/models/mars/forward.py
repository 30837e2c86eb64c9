"""The forward pass of MARS: add the pair of hinges that removes most error, again and again.

The terms so far are kept as an orthonormal basis. For every candidate hinge, a `_Parent` remembers
how much of it lies outside that basis, so a step only has to project the newest columns away.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

# Friedman's chance that a knot follows a run of errors of one sign (his equations 43 and 45).
_ALPHA = 0.05
# A row's interval between knots must fit in a byte.
_MOST_KNOTS = 255
# A column counts as dependent when less than this share of its square lies outside the basis.
_DEPENDENT = 1e-9


class Hinge(NamedTuple):
    """max(0, side * (x - knot)) of one input; for side 0, the straight line x - knot."""

    input: int
    knot: float
    side: int


Term = tuple[Hinge, ...]


def term_values(term: Term, columns: np.ndarray) -> np.ndarray:
    """Return the product of a term's hinges; `columns` holds one input in each row."""
    values = np.ones(columns.shape[1])
    for index, knot, side in term:
        offset = columns[index] - knot
        values *= np.maximum(side * offset, 0) if side else offset
    return values


def forward_pass(
    columns: np.ndarray, y: np.ndarray, degree: int, most_terms: int, penalty: float, tol: float
) -> list[Term]:
    """Return independent terms, the constant first, in the order in which they were added."""
    order = np.argsort(columns, axis=1)
    terms: list[Term] = [()]
    basis = np.empty((most_terms, len(y)))
    basis[0] = len(y) ** -0.5
    residual = y - y.mean()
    total = residual @ residual
    parents = [_Parent((), columns, order)]
    while len(terms) < most_terms and (left := residual @ residual) > 1e-12 * total:
        # What GCV will charge for a knot. Without that gain, the straight line is the better term.
        knot_price = (2 + penalty) * left / len(y)
        offers = [parent.best(basis[: len(terms)], residual, knot_price) for parent in parents]
        gain, children = max(offers, key=lambda offer: offer[0])
        known = len(terms)
        if gain <= tol * total or known + len(children) > most_terms:
            break
        for term in children:
            if _extend(basis, len(terms), term_values(term, columns)):
                newest = basis[len(terms)]
                residual = residual - (newest @ residual) * newest
                terms.append(term)
        if len(terms) == known:
            break
        parents += [_Parent(term, columns, order) for term in terms[known:] if len(term) < degree]
    return terms


def _extend(basis: np.ndarray, count: int, column: np.ndarray) -> bool:
    """Put `column`, made orthonormal, after the first `count` rows, unless it depends on them."""
    square = column @ column
    for _ in range(2):  # once leaves a rounding error that grows with every term
        column = column - (basis[:count] @ column) @ basis[:count]
    if column @ column <= _DEPENDENT * square:
        return False
    basis[count] = column / np.linalg.norm(column)
    return True


class _Parent:
    """A term, and the candidates `term * max(0, x - knot)` for every input and knot.

    Arrays are (inputs, knots). An input's first knot is its least value: the straight line.
    """

    def __init__(self, term: Term, columns: np.ndarray, order: np.ndarray) -> None:
        self.term, self.columns, self.projected = term, columns, 0
        self.values = term_values(term, columns)
        inside = self.values != 0
        self.rows = np.flatnonzero(inside)
        ranked = order[inside[order]].reshape(len(columns), -1)
        places, margin = _knot_places(len(columns), len(self.rows), interaction=bool(term))
        self.knots = np.take_along_axis(columns, ranked[:, places], axis=1)
        self.intervals = np.zeros(columns.shape, np.uint8)
        between = np.searchsorted(places, np.arange(len(self.rows)), side="right") - 1
        np.put_along_axis(self.intervals, ranked, between, axis=1)

        # Ties can leave a knot with fewer rows beyond it than its place suggests.
        ends = np.take_along_axis(columns, ranked[:, [margin - 1, -margin]], axis=1)
        allowed = (self.knots > ends[:, :1]) & (self.knots < ends[:, 1:])
        allowed[:, 0] = len(self.rows) > margin or not term
        allowed[[hinge.input for hinge in term]] = False

        # The hinge's square, and its product with the straight line, outside the basis.
        sums, self.square = self._sums(self.values)
        self.with_line = self.square + (self.knots - self.knots[:, :1]) * sums
        self.least_square = np.where(allowed, _DEPENDENT * self.square, np.inf)

    def _sums(self, vector: np.ndarray) -> np.ndarray:
        return _hinge_sums(
            self.columns, self.rows, self.intervals, self.knots, vector * self.values
        )

    def best(
        self, basis: np.ndarray, residual: np.ndarray, knot_price: float
    ) -> tuple[float, list[Term]]:
        """Return the most squared error that children of this term remove, and those children."""
        for column in basis[self.projected :]:
            along = self._sums(column)[0]
            self.square -= along * along
            self.with_line -= along * along[:, :1]
        self.projected = len(basis)

        # A pair of mirrored hinges spans what the line and one hinge span: take the line first.
        match = self._sums(residual)[0]
        line = np.where(self.square[:, :1] > self.least_square[:, :1], self.square[:, :1], np.inf)
        overlap = self.with_line / line
        square = self.square - overlap * self.with_line
        square[square <= self.least_square] = np.inf
        knot_gain = (match - overlap * match[:, :1]) ** 2 / square - knot_price
        knot_gain[:, 0] = 0
        gain = match[:, :1] ** 2 / line + knot_gain

        index, place = divmod(int(gain.argmax()), gain.shape[1])
        knot = float(self.knots[index, place])
        children = [(*self.term, Hinge(index, knot, side)) for side in ((1, -1) if place else (0,))]
        return gain[index, place], children


def _knot_places(inputs: int, rows: int, interaction: bool) -> tuple[np.ndarray, int]:
    """Return the ranks of the rows that may carry a knot, and the rows kept free at each end."""
    margin = int(3 - np.log2(_ALPHA / inputs))
    # Products of hinges are wildest in the corners of the data, so they keep further from the ends.
    margin = min(2 * margin if interaction else min(margin, max(1, rows // 4)), rows)
    span = int(-np.log2(-np.log1p(-_ALPHA) / (inputs * rows)) / 2.5)
    span = max(span, -(-rows // _MOST_KNOTS))
    first = margin + (rows - 2 * margin - 1) % span // 2
    return np.concatenate([[0], np.arange(first, rows - margin, span)]), margin


@njit(nogil=True, cache=True)
def _hinge_sums(
    columns: np.ndarray,
    rows: np.ndarray,
    intervals: np.ndarray,
    knots: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Return the weighted sums of every hinge and of its square, in one pass over the rows."""
    inputs, count = knots.shape
    sums = np.zeros((2, inputs, count))
    for index in range(inputs):
        moments = np.zeros((count, 3))
        for row in rows:
            interval = intervals[index, row]
            offset = columns[index, row] - knots[index, interval]
            moments[interval, 0] += weights[row]
            moments[interval, 1] += weights[row] * offset
            moments[interval, 2] += weights[row] * offset * offset
        # Moving the knot down raises the hinge by the same gap at all the rows above.
        above = first = second = 0.0
        for place in range(count - 1, -1, -1):
            gap = knots[index, min(place + 1, count - 1)] - knots[index, place]
            second += gap * (2 * first + gap * above) + moments[place, 2]
            first += gap * above + moments[place, 1]
            above += moments[place, 0]
            sums[0, index, place], sums[1, index, place] = first, second
    return sums
