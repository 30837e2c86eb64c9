"""The three ways of clustering rows into first rules."""

import numpy as np
from scipy.spatial.distance import cdist

SQUASH, ACCEPT, REJECT = 1.25, 0.5, 0.15  # Chiu's constants
COLLAPSED = 0.1  # centres nearer than this, in standard deviations, are one centre


def _squared_distances(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    lengths = np.einsum("ij,ij->i", points, points) + (centres**2).sum(axis=1, keepdims=True)
    return np.maximum(lengths - 2 * centres @ points.T, 0)


def k_means(
    points: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return up to `count` distinct centres: k-means++ seeds after a few of Lloyd's rounds.

    Training moves them anyway, and scikit-learn's KMeans takes longer than a whole small fit.
    """
    seeds: list[int] = []
    nearest = np.ones(len(points))
    while len(seeds) < count and nearest.max() > 1e-12:
        wheel = (weights * nearest).cumsum()
        seeds.append(int(wheel.searchsorted(rng.random() * wheel[-1], side="right")))
        distances = cdist(points[seeds[-1:]], points, "sqeuclidean")[0]
        nearest = np.minimum(nearest, distances) if len(seeds) > 1 else distances
    centres = points[seeds]
    for _ in range(8):
        closest = _squared_distances(centres, points).argmin(axis=0)
        members = (closest == np.arange(len(centres))[:, None]) * weights
        members = members[members.any(axis=1)]
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres


def fuzzy_c_means(
    points: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return centres and memberships (centres, points) by Bezdek's fuzzy c-means.

    The usual exponent, 2, draws all centres onto one point when there are many dimensions.
    So the exponent is lowered until they stay apart.
    """
    start = k_means(points, weights, count, rng)
    for exponent in (2.0, 1.5, 1.25, 1.1, 1.05):
        centres = start
        for _ in range(100):
            distances = _squared_distances(centres, points) + 1e-12
            memberships = (distances.min(axis=0) / distances) ** (1 / (exponent - 1))
            memberships /= memberships.sum(axis=0)
            pull = memberships**exponent * weights
            previous, centres = centres, pull @ points / pull.sum(axis=1, keepdims=True)
            collapsed = gaps(centres).min() < COLLAPSED * gaps(start).min()
            if collapsed or np.abs(centres - previous).max() < 1e-3:
                break
        if not collapsed:
            break
    return centres, memberships


def gaps(centres: np.ndarray) -> np.ndarray:
    """Return the distance from each centre to the nearest other one, or 1 if it is alone."""
    distances = cdist(centres, centres)
    np.fill_diagonal(distances, np.inf)
    return distances.min(axis=1) if len(centres) > 1 else np.ones(1)


def subtractive(
    points: np.ndarray, weights: np.ndarray, radius: float, most: int, exact: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Return centres, and the sigmas they share, by Chiu's (1994) subtractive clustering.

    `radius` is a share of each column's range. With `exact`, centres are taken until there are
    `most` or no potential is left, whatever Chiu's rule for stopping says.
    """
    span = np.ptp(points, axis=0)
    scaled = (points - points.min(axis=0)) / np.where(span > 0, span, 1) / radius
    distances = _squared_distances(scaled, scaled)
    potential = np.exp(-4 * distances) @ weights
    highest = potential.max()
    chosen: list[int] = []
    while len(chosen) < most:
        peak = int(potential.argmax())
        ratio = potential[peak] / highest
        if ratio <= (1e-9 if exact else REJECT):
            break
        if exact or ratio > ACCEPT or ratio + np.sqrt(distances[peak, chosen].min()) >= 1:
            chosen.append(peak)
            potential = potential - potential[peak] * np.exp(-4 * distances[peak] / SQUASH**2)
        potential[peak] = 0
    return points[chosen], radius * span / np.sqrt(8)
