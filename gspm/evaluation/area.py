"""How scores are spread over a map, kept as a histogram so that any grid can be streamed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Values = NDArray[np.floating]
# A power of two, so that every bin's edge is exact in single precision.
BINS = 2**16
_CURVE_POINTS = 201


def score_bins(scores: Values) -> NDArray[np.intp]:
    return np.clip(scores * BINS, 0, BINS - 1).astype(np.intp)


def on_bin_edges(breaks: Values) -> Values:
    """Move breaks to the nearest edge, so that the histogram gives each class's area exactly."""
    return np.clip(np.round(np.asarray(breaks) * BINS), 0, BINS - 1) / BINS


def classify(scores: Values, breaks: Values) -> NDArray[np.uint8]:
    """Number the classes from 1. A score on a break is in the class above; NaN is 0."""
    classes = np.isfinite(scores).astype(np.uint8)
    for cut in breaks:
        classes += scores >= np.float32(cut)
    return classes


@dataclass
class AreaScores:
    """The number of cells in each narrow bin of a score in [0, 1]."""

    counts: NDArray[np.int64]

    @classmethod
    def of(cls, scores: Values) -> "AreaScores":
        return cls(np.bincount(score_bins(scores), minlength=BINS))

    def placements(self, scores: Values) -> Values:
        """The share of the area that scores lower, ties counting half.

        Its mean over points is the area under their success-rate or prediction-rate curve.
        """
        return self._middles()[score_bins(scores)]

    def quantile_breaks(self, count: int) -> Values:
        """Cut the area into equal shares. Tied cells all join the class of their middle rank."""
        return np.searchsorted(self._middles(), np.arange(1, count) / count) / BINS

    def _middles(self) -> Values:
        return (np.cumsum(self.counts) - self.counts / 2) / self.counts.sum()

    def representatives(self, count: int = 100_001) -> Values:
        """Evenly spaced quantiles, from the lowest score to the highest."""
        ranks = np.linspace(0, self.counts.sum() - 1, count)
        return (np.searchsorted(np.cumsum(self.counts), ranks, side="right") + 0.5) / BINS

    def class_cells(self, breaks: Values) -> NDArray[np.int64]:
        classes = classify(np.arange(BINS, dtype=np.float32) / BINS, breaks)
        return np.bincount(classes, self.counts, len(breaks) + 2)[1:].astype(np.int64)

    def rate_curve(self, scores: Values) -> pd.DataFrame:
        """The share of points caught against the share of area, taking the highest scores first.

        After Chung and Fabbri (2003, doi:10.1023/B:NHAZ.0000007172.62651.2b).
        """
        points = AreaScores.of(scores).counts
        area, caught = (np.r_[0, np.cumsum(c[::-1])] / c.sum() for c in (self.counts, points))
        shares = np.linspace(0, 1, _CURVE_POINTS)
        curve = np.r_[0, np.interp(shares[1:], area, caught)]
        return pd.DataFrame({"area_share": shares, "presence_share": curve})
