import numpy as np
import pytest
from numpy.testing import assert_allclose

from gspm.weighting.weights import (
    evidence_weights,
    evident_smoothing,
    frequency_ratio,
    swara,
    swara_from_ratios,
)

# Keršulienė et al. (2010), table 1; then slope, elevation, curvature and SPI from table 1 of
# doi:10.1038/s41598-018-33755-7.
PUBLISHED = [
    ([0.15, 0.04, 0.29, 0.02, 0.04], [0.22, 0.19, 0.18, 0.14, 0.14, 0.13]),
    ([0.8, 0.2, 0.6, 1.15, 1.5, 2.7, 0.55], [0.40, 0.22, 0.18, 0.11, 0.05, 0.02, 0.01, 0.00]),
    (
        [3.7, 0.35, 0.55, 0.65, 3.95, 0, 0, 0],
        [0.63, 0.13, 0.10, 0.06, 0.04, 0.01, 0.01, 0.01, 0.01],
    ),
    ([0.05, 3], [0.46, 0.43, 0.11]),
    ([0.1, 0.3, 0.7, 3.7, 3.95], [0.32, 0.29, 0.22, 0.13, 0.03, 0.01]),
]


@pytest.mark.parametrize(("comparisons", "weights"), PUBLISHED)
def test_swara_reproduces_published_weights(comparisons, weights):
    assert_allclose(swara(comparisons).weight, weights, atol=0.005)


def test_experts_are_averaged():
    assert_allclose(swara([[0.5], [1.5]]).weight, [2 / 3, 1 / 3])


def test_swara_from_the_data_is_the_normalised_frequency_ratio():
    ratios = np.array([0.5, 3.0, 1.5])
    assert_allclose(swara_from_ratios(ratios).weight.sort_index(), [0.1, 0.6, 0.3])


def test_empty_and_full_classes_get_finite_weights():
    presences, cells = np.array([0, 5, 20]), np.array([900, 5, 100])
    assert np.isfinite(np.log(frequency_ratio(presences, cells))).all()
    assert np.isfinite(evidence_weights(presences, cells)).all()


def test_weights_of_evidence_follow_their_definition():
    # 80 % of the presences on 20 % of the other cells
    weights = evidence_weights(np.array([8000, 2000]), np.array([28_000, 82_000]))
    assert_allclose(weights, np.log([0.8 / 0.2, 0.2 / 0.8]), atol=1e-3)


def test_smoothing_recovers_a_planted_gamma_prior():
    random = np.random.default_rng(0)
    presences = random.poisson(10 * random.gamma(4, 1 / 4, 5000))
    assert evident_smoothing(presences, np.ones(5000, int)) == pytest.approx(4, rel=0.1)
