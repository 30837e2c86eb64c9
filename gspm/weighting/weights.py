"""Weights of a factor's classes: frequency ratio, weights of evidence and SWARA."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

# Half a point added to each count keeps the weight of an empty class finite.
SMOOTHING = 0.5


def frequency_ratio(
    presences: NDArray[np.integer], cells: NDArray[np.integer], smoothing: float = SMOOTHING
) -> NDArray[np.float64]:
    """Presences found over presences expected from area, each with `smoothing` added.

    >>> frequency_ratio(np.array([30, 10]), np.array([500, 500]), smoothing=0)
    array([1.5, 0.5])
    """
    return (presences + smoothing) / (_expected(presences, cells) + smoothing)


def evident_smoothing(presences: NDArray[np.integer], cells: NDArray[np.integer]) -> float:
    """Choose the smoothing from how much more the classes differ than chance would make them.

    This is the moment estimate of a gamma prior on the ratios (Marshall 1991,
    doi:10.2307/2347593). Classes that differ only by chance all get a ratio near one.
    """
    expected = _expected(presences, cells)
    seen = expected > 0
    excess = np.sum((presences - expected)[seen] ** 2 / expected[seen]) - (seen.sum() - 1)
    return float(max(1.0, presences.sum() / max(excess, 1e-3)))


def evidence_weights(
    presences: NDArray[np.integer], cells: NDArray[np.integer]
) -> NDArray[np.float64]:
    """The positive weight of evidence of each class (Bonham-Carter 1994).

    It is the log of the class's share of presences over its share of the other cells. A cell lies
    in just one class of a factor, so these weights alone add up to its log odds.
    """
    return np.log(frequency_ratio(presences, np.maximum(cells - presences, 0)))


def swara(comparisons: ArrayLike) -> pd.DataFrame:
    """Step-wise weight assessment ratio analysis.

    Keršulienė, Zavadskas and Turskis (2010), doi:10.3846/jbem.2010.12.

    Parameters
    ----------
    comparisons
        For items sorted from most to least important, how much each one but the last outweighs
        the next: 0.15 is 15 % more. Several rows, one for each expert, are averaged.

    Returns
    -------
    DataFrame
        Columns ``s``, ``k``, ``q`` and ``weight``, a row for each item.

    >>> swara([0.05, 3]).weight.round(2).tolist()
    [0.46, 0.43, 0.11]
    """
    s = np.r_[0, np.atleast_2d(np.asarray(comparisons, float)).mean(axis=0)]
    q = np.cumprod(1 / (1 + s))
    return pd.DataFrame({"s": np.r_[np.nan, s[1:]], "k": 1 + s, "q": q, "weight": q / q.sum()})


def swara_from_ratios(ratios: NDArray[np.floating]) -> pd.DataFrame:
    """SWARA with the data as the expert, indexed by class and sorted by rank.

    Each comparison is the step between two frequency ratios, so the weights come out as the
    ratios divided by their sum.
    """
    order = np.argsort(-ratios, kind="stable")
    ranked = ratios[order]
    return swara(ranked[:-1] / ranked[1:] - 1).set_axis(order)


def _expected(presences: NDArray[np.integer], cells: NDArray[np.integer]) -> NDArray[np.float64]:
    return presences.sum() * cells / max(cells.sum(), 1)
