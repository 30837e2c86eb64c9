"""Where to cut a range of values into classes."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

BreakMethod = Literal[
    "quantile", "natural-breaks", "equal-interval", "geometric-interval", "standard-deviation"
]
# Fisher's exact method takes quadratic time, so it runs on this many evenly spaced quantiles.
_NATURAL_POINTS = 2000


def class_breaks(values: ArrayLike, method: BreakMethod, count: int = 5) -> NDArray[np.float64]:
    """Return the ``count - 1`` inner breaks, rising. A value on a break is in the class above.

    Natural breaks minimise the variance within classes (Fisher 1958,
    doi:10.1080/01621459.1958.10501479). Geometric classes grow by a constant ratio towards the
    longer tail. Standard-deviation classes are one deviation wide and centred on the mean.
    Ties in the values can make breaks equal.

    >>> class_breaks(range(11), "equal-interval")
    array([2., 4., 6., 8.])
    """
    values = np.asarray(values, np.float64)
    shares = np.arange(1, count) / count
    match method:
        case "quantile":
            return np.quantile(values, shares)
        case "equal-interval":
            return values.min() + shares * np.ptp(values)
        case "standard-deviation":
            return values.mean() + (shares - 0.5) * count * values.std()
        case "geometric-interval":
            return _geometric(values, shares)
        case "natural-breaks":
            return _natural(values, count)


def _geometric(values: NDArray[np.float64], shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Choose the ratio that puts the median in the middle of the progression."""
    low, span = values.min(), np.ptp(values)
    middle = np.clip((np.median(values) - low) / (span or 1), 1e-6, 1 - 1e-6)
    growth = 2 * np.log(1 / middle - 1)
    return low + span * (np.expm1(growth * shares) / np.expm1(growth) if growth else shares)


def _natural(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    from mapclassify import FisherJenks

    points = np.sort(values)
    if len(points) > _NATURAL_POINTS:
        points = points[
            ((np.arange(_NATURAL_POINTS) + 0.5) * len(points) / _NATURAL_POINTS).astype(int)
        ]
    distinct = np.unique(points)
    if len(distinct) <= count:
        tops = np.pad(distinct[:-1], (0, count - len(distinct)), constant_values=distinct[-1])
    else:
        # mapclassify sums squares in single precision, which loses values far from zero.
        scaled = (points - points.mean()) / points.std()
        tops = points[np.cumsum(FisherJenks(scaled, count).counts)[:-1] - 1]
    following = np.minimum(np.searchsorted(distinct, tops, side="right"), len(distinct) - 1)
    return (tops + distinct[following]) / 2
