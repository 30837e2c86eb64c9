"""One step of each optimiser against its published rule, worked by hand with scripted draws.

The agents are (1, 2), (3, -1), (-2, 4) and (5, 5) on the sphere, so their values are 5, 10, 20
and 50, and the best point g is (1, 2). The box is [-10, 10].
"""

from itertools import cycle
from math import exp, gamma, pi, sin
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gspm.optimize import METHODS
from gspm.optimize.swarm import Swarm

AGENTS = np.array([[1.0, 2], [3, -1], [-2, 4], [5, 5]])
G, X1, X2, X3 = AGENTS


class Scripted(Swarm):
    """Agent i's others are i + 1, i + 2, ...; coordinate 0 and agent 3 are the random picks."""

    def __init__(self, method, time=0.0, uniforms=(0.75,), normal=0.5, **options):
        orders = cycle([[1, 2, 3, 0], [0, 1, 2, 3]])
        rng = SimpleNamespace(
            integers=lambda _, size: np.full(size, 3), permutation=lambda _: next(orders)
        )
        super().__init__(self.sphere, np.full(2, -10.0), np.full(2, 10.0), 10**9, rng)
        self.uniforms, self.bell, self.tried = cycle(uniforms), normal, []
        self.move(AGENTS.copy())
        self.spent, self.tried = round(time * self.budget), []
        self.steps = METHODS[method](self, **options)
        next(self.steps)

    def sphere(self, points):
        self.tried.append(points.copy())
        return (points**2).sum(axis=1)

    def uniform(self, *shape):
        """A draw that is a list fills the first axis."""
        return np.full((shape or self.x.shape)[::-1], next(self.uniforms), dtype=float).T

    def normal(self, *shape):
        return np.full(shape or self.x.shape, self.bell)

    def others(self, count):
        return (np.arange(4) + np.arange(1, count + 1)[:, None]) % 4

    def one_coordinate(self, count):
        return np.arange(count), np.zeros(count, int)


def test_de_mutates_and_keeps_the_better():
    swarm = Scripted("de")
    assert_allclose(swarm.tried[0], [[-0.5, -1.5], [0, 5.5], [4, 6.5], [3.5, -0.5]])
    assert_allclose(swarm.x, [[-0.5, -1.5], X1, X2, [3.5, -0.5]])


def test_de_always_crosses_one_coordinate():
    assert_allclose(Scripted("de", crossover=0.5).tried[0], [[-0.5, 2], [0, -1], [4, 4], [3.5, 5]])


def test_pso_limits_speed_always_moves_and_remembers():
    swarm = Scripted("pso", inertia=0.5, cognitive=1, social=1)
    assert_allclose(swarm.tried[0], [G, [1.5, 1], [0, 2.5], [3, 3]])
    next(swarm.steps)
    # Particle 1 now leads, so only inertia carries it on, to a worse point.
    assert_allclose(swarm.tried[1][1], [0.75, 2])
    next(swarm.steps)
    # v = 0.5 (-0.75, 1) + 0.75 ((1.5, 1) - x) + 0.75 ((1, 1) - x) = (0.375, -1)
    assert_allclose(swarm.tried[2][1], [1.125, 1])


def test_iwo_gives_fitter_plants_more_seeds():
    swarm = Scripted("iwo", time=0.5, normal=-1.0, first_scatter=0.1, last_scatter=0)
    # Seeds: floor(5 (50 - f) / 45). Scatter: 0.5^2 x 0.1 x 20.
    assert_allclose(swarm.tried[0], np.repeat(AGENTS, [5, 4, 3, 0], axis=0) - 0.5)
    assert_allclose(swarm.x, [[0.5, 1.5]] * 4)


def test_firefly_moves_towards_each_brighter_one_in_turn():
    def towards(x, brighter, squared_distance):
        return x + (0.2 + 0.8 * exp(-squared_distance / 800)) * (brighter - x)

    swarm = Scripted("fa", time=0.5, first_noise=0.4, last_noise=0.1)
    moved = [
        G,
        towards(X1, G, 13),
        towards(towards(X2, X1, 50), G, 13),
        towards(towards(towards(X3, X2, 50), X1, 40), G, 25),
    ]
    assert_allclose(swarm.x, np.array(moved) + 0.2 * 20 * 0.25)


@pytest.mark.parametrize(
    ("draw", "bees", "sites", "scout"),
    [
        (0.25, [[0, 2], [0, 2], [2, -1]], [[0, 2], [2, -1]], [-5, -5]),
        (0.75, [[2, 2], [2, 2], [4, -1]], [G, X1], [5, 5]),
    ],
)
def test_bees_recruit_to_the_best_sites_and_scout(draw, bees, sites, scout):
    swarm = Scripted("ba", uniforms=[draw], recruits=0.25, first_radius=0.1, last_radius=0.1)
    assert_allclose(swarm.tried[0], [*bees, scout, scout])
    assert_allclose(swarm.x, [*sites, scout, scout])


def test_ga_blends_parents_from_the_wheel_and_mutates():
    # The wheel's slots end at 0.565, 0.889, 0.996 and 1; the blend is 1.2 x 0.75 - 0.1 = 0.8.
    draws = [[0.55, 0.58], 0.75, 0.75]
    swarm = Scripted("ga", uniforms=draws, children=0.5, mutants=0.25, first_noise=0.1)
    assert_allclose(swarm.tried[0], [[1.4, 1.4], [2.6, -0.4], [6, 5]])
    assert_allclose(swarm.x, [[1.4, 1.4], G, [2.6, -0.4], X1])


def test_sca_swings():
    # r1 = 1 and sin(1.5 pi) = -1, so x - |1.5 g - x|.
    assert_allclose(
        Scripted("sca", time=0.5, greedy=False).x, [[0.5, 1], [1.5, -5], [-5.5, 3], [1.5, 3]]
    )
    assert_allclose(Scripted("sca", time=0.5).x, [[0.5, 1], X1, X2, [1.5, 3]])


def test_mpa_in_each_of_its_three_phases():
    sigma = (gamma(2.5) * sin(0.75 * pi) / (gamma(1.25) * 1.5 * 2**0.25)) ** (1 / 1.5)
    levy = 0.05 * sigma * 0.5 / 0.5 ** (1 / 1.5)
    early, middle, late = (Scripted("mpa", time=time).tried[0] for time in (0, 0.5, 0.75))
    assert_allclose(early[1], [2.90625, -0.53125])
    assert_allclose(middle[1], X1 + 0.5 * 0.75 * levy * (G - levy * X1))
    assert_allclose(middle[3], [0.4375, 1.5])  # CF = 0.5
    assert_allclose(late[1], G + 0.5 * 0.125 * levy * (levy * G - X1))


def test_mpa_eddies():
    # A Brownian step of zero leaves the agents where they are for the eddy.
    assert_allclose(Scripted("mpa", normal=0.0).tried[1][0], G + 0.8 * (X1 - G))
    assert_allclose(Scripted("mpa", normal=0.0, uniforms=[0.1]).tried[1], AGENTS - 8)


def test_gwo_averages_three_leaders():
    # A = 0.5 and C = 1.5 send (5, 5) to (-0.75, 1), (2.75, -4.25) and (-6, 3.5).
    assert_allclose(Scripted("gwo", time=0.5).x[3], [-4 / 3, 0.25 / 3])


@pytest.mark.parametrize(
    ("draws", "expected"),
    [
        ([0.625, 0.75, 0.25, 0], [0.25, 0]),  # A = 0.5, C = 1.5: g - A |C g - x|
        ([0.875, 0.75, 0.25, 0], [-1.75, -7.75]),  # A = 1.5: the same around (5, 5)
        ([0.625, 0.75, 0.75, 0.25], [1 - 2 * exp(0.5), 2 - 3 * exp(0.5)]),  # the spiral, l = 0.5
    ],
)
def test_woa_encircles_explores_or_spirals(draws, expected):
    assert_allclose(Scripted("woa", uniforms=[draws], greedy=False).x[1], expected, atol=1e-12)


ADEPSO_MUTANT = 0.25 * (X1 + 1.5 * 0.75 * (G - X1)) + 0.75 * (X1 + 0.575 * exp(-0.5) * (X2 - X3))


@pytest.mark.parametrize(
    ("leap", "coin", "crossing", "expected"),
    [
        (0.9, 0, 0.1, ADEPSO_MUTANT),
        (0.9, 0, 0.4, [ADEPSO_MUTANT[0], X1[1]]),
        (0.9, 0, 0.6, [ADEPSO_MUTANT[0], G[1]]),
        (0.8, 0.25, 0.1, ADEPSO_MUTANT + 0.5 * (G - X1)),
        (0.8, 0.75, 0.1, G + 0.5 * (X2 - X3)),
    ],
)
def test_adepso_blends_crosses_and_leaps(leap, coin, crossing, expected):
    # The crossover rate is 0.55, and the chance of a leap 4 x 0.7 x 0.3 = 0.84.
    swarm = Scripted("adepso", time=0.5, uniforms=[[0.25, leap, coin], 0.75, crossing], beta=1)
    assert_allclose(swarm.tried[0][1], expected)
    assert (swarm.f <= [5, 10, 20, 50]).all()
