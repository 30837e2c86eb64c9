"""The backward pass of MARS: drop terms one by one, and keep the set with the least GCV."""

import numpy as np


def gcv(rss: float, terms: int, rows: int, penalty: float) -> float:
    """Return the generalised cross-validation error; `terms` counts the constant.

    >>> gcv(rss=90.0, terms=3, rows=10, penalty=2)
    36.0
    """
    parameters = terms + penalty * (terms - 1) / 2
    return rss / rows / (1 - parameters / rows) ** 2 if parameters < rows else np.inf


def _triangle(matrix: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


class Subsets:
    """Least squares on any subset of some independent columns, without another pass over rows."""

    def __init__(self, design: np.ndarray, y: np.ndarray) -> None:
        self.rows, self.count = design.shape
        self.triangle = _triangle(np.column_stack([design, y]))

    def solve(self, kept: list[int]) -> tuple[np.ndarray, float, np.ndarray]:
        """Return the coefficients, the squared error, and what dropping each column adds to it."""
        triangle = _triangle(self.triangle[:, [*kept, -1]])
        inverse = np.linalg.inv(triangle[: len(kept), :-1])
        coefficients = inverse @ triangle[: len(kept), -1]
        rss = float(np.sum(triangle[len(kept) :, -1] ** 2))
        return coefficients, rss, coefficients**2 / np.sum(inverse**2, axis=1)

    def prune(self, penalty: float) -> list[int]:
        """Return the columns to keep. The first, the constant, always stays."""
        kept, path = list(range(self.count)), []
        # Below this an error is rounding, which must not decide between exact fits.
        floor = 1e-20 * self.solve([0])[1]
        while True:
            _, rss, losses = self.solve(kept)
            path.append((gcv(max(rss, floor), len(kept), self.rows, penalty), len(kept), [*kept]))
            if len(kept) == 1:
                return min(path)[2]
            del kept[1 + losses[1:].argmin()]
