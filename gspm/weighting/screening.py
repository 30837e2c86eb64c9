"""Which factors repeat others, and which say nothing about the inventory."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import entr

from gspm.weighting.classes import FactorClasses
from gspm.weighting.weights import frequency_ratio

VIF_LIMIT = 5.0
_SHUFFLES = 200


def variance_inflation(X: ArrayLike) -> NDArray[np.float64]:
    """``1 / (1 - R²)`` of each column regressed on the others and a constant.

    It is about 1e12 for a column that the others reproduce, and 1 for a constant one.
    """
    columns = np.asarray(X, np.float64)
    centred = columns - columns.mean(axis=0)
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(lengths > 0, lengths, 1)
    correlation = unit.T @ unit
    np.fill_diagonal(correlation, 1)
    values, vectors = np.linalg.eigh(correlation)
    return vectors**2 @ (1 / np.maximum(values, 1e-12))


def gain_ratio(presences: NDArray[np.integer], rows: NDArray[np.integer]) -> NDArray[np.float64]:
    """Information gain ratio (Quinlan 1993) from each class's presences and rows.

    Presences and background count equally, so that the ratio does not shrink as more background
    is drawn. Leading axes of `presences` are separate labellings.

    >>> float(gain_ratio(np.array([10, 0]), np.array([10, 10])))
    1.0
    """
    labelled = np.stack([presences, rows - presences])
    joint = labelled / (2 * labelled.sum(axis=-1, keepdims=True))
    split = entr(joint.sum(axis=0)).sum(axis=-1)
    gain = np.log(2) + split - entr(joint).sum(axis=(0, -1))
    return np.maximum(gain, 0) / np.maximum(split, 1e-6)


def screen(
    X: NDArray[np.floating], y: NDArray[np.integer], classes: Sequence[FactorClasses], drop: bool
) -> pd.DataFrame:
    """Measure and flag each factor. With `drop`, mark flagged ones as dropped, one at a time.

    The factor without gain that is weakest goes first. Then the one with the highest VIF goes,
    and VIF is measured again, until none is over the limit.
    """
    measured = [_measure(factor, column, y) for factor, column in zip(classes, X.T, strict=True)]
    numbers, gains, shuffled = map(np.array, zip(*measured, strict=True))
    vif = variance_inflation(numbers.T)
    uninformative = gains <= shuffled
    kept = np.ones(len(classes), bool)
    if drop:
        kept = ~uninformative | (np.arange(len(gains)) == np.argmax(gains - shuffled))
        while (inflation := variance_inflation(numbers[kept].T)).max() > VIF_LIMIT:
            kept[np.flatnonzero(kept)[inflation.argmax()]] = False
    return pd.DataFrame(
        {
            "factor": [factor.name for factor in classes],
            "vif": vif,
            "tolerance": 1 / vif,
            "gain_ratio": gains,
            "shuffled_gain_ratio": shuffled,
            "collinear": vif > VIF_LIMIT,
            "uninformative": uninformative,
            "dropped": ~kept,
        }
    )


def _measure(
    factor: FactorClasses, values: NDArray[np.floating], y: NDArray[np.integer]
) -> tuple[NDArray[np.floating], float, float]:
    """A factor as one number a row, its gain ratio, and the 95th percentile under shuffling."""
    rows, presences = factor.count(values), factor.count(values[y == 1])
    # Shuffling labels deals the presences out to the classes without replacement.
    dealt = np.random.default_rng(0).multivariate_hypergeometric(rows, presences.sum(), _SHUFFLES)
    if factor.kind != "continuous":
        values = factor.coding(np.log(np.r_[frequency_ratio(presences, rows), 1]))(values)
    return values, float(gain_ratio(presences, rows)), np.quantile(gain_ratio(dealt, rows), 0.95)
