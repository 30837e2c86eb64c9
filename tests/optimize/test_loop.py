import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import kstest

from benchmarks.problems import FUNCTIONS, median_minimum, shifted
from gspm.errors import InputError
from gspm.optimize import METHODS, minimize
from gspm.optimize.swarm import Swarm

every_method = pytest.mark.parametrize("method", METHODS)
SQUARE = [(-1, 1), (-1, 1)]


def sphere(x):
    return (x**2).sum(axis=1)


def test_the_papers_eleven_are_there():
    papers = {"de", "pso", "iwo", "fa", "ba", "ga", "sca", "mpa", "gwo", "woa", "adepso"}
    assert papers <= set(METHODS)


@every_method
@pytest.mark.parametrize("name", FUNCTIONS)
def test_clearly_beats_uniform_sampling(method, name):
    share = 0.1 if name in ("sphere", "rosenbrock") else 0.8
    assert median_minimum(method, name, 5) < share * median_minimum("uniform", name, 5)


@every_method
@pytest.mark.parametrize(("population", "budget"), [(4, 101), (50, 7), (13, 333), (5, 1)])
def test_spends_the_budget_exactly_inside_the_box(method, population, budget):
    seen, reports = [], []
    bounds = np.array([(2, 3), (-5, -4), (7, 7)])

    def objective(x):
        seen.append(x.copy())
        return sphere(x)

    result = minimize(
        objective, bounds, method, population, budget, progress=lambda *now: reports.append(now)
    )
    points = np.concatenate(seen)
    assert len(points) == result.nfev == budget
    assert ((bounds[:, 0] <= points) & (points <= bounds[:, 1])).all()
    assert result.fun == sphere(points).min() == sphere(result.x[None])[0]
    assert tuple(result.history[-1]) == (budget, result.fun)
    assert (np.diff(result.history, axis=0) * [1, -1] >= 0).all()
    assert reports == list(map(tuple, result.history[1:]))


@every_method
def test_the_seed_decides_the_result(method):
    first, again, other = (minimize(*shifted("sphere"), method, 10, 200, s).x for s in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).any()


@every_method
def test_a_search_around_a_start_ignores_where_the_origin_is(method):
    def search(shift):
        box = np.array(SQUARE) + shift
        return minimize(lambda x: sphere(x - shift - 0.3), box, method, 10, 150, x0=[shift] * 2)

    near, far = search(0.0), search(1024.0)
    assert_allclose(far.x - 1024, near.x, atol=1e-9)
    assert_allclose(near.history[0], [1, 0.18])
    assert near.fun < 0.18


@every_method
@pytest.mark.parametrize("elsewhere", [np.nan, np.inf])
def test_undefined_values_count_as_worst(method, elsewhere):
    result = minimize(
        lambda x: np.where(x[:, 0] > 0.5, sphere(x), elsewhere), SQUARE, method, 20, 999
    )
    assert 0.25 < result.fun < 0.4


@every_method
@pytest.mark.parametrize("value", [1.0, np.inf])
def test_a_flat_objective_ends(method, value):
    assert minimize(lambda x: np.full(len(x), value), SQUARE, method, 6, 99).fun == value


@every_method
def test_float32_bounds_keep_the_search_in_float32(method):
    dtypes = set()
    minimize(lambda x: dtypes.add(x.dtype) or sphere(x), np.float32(SQUARE), method, 8, 400)
    assert dtypes == {np.dtype(np.float32)}


def test_random_draws_have_their_distributions():
    swarm = Swarm(sphere, np.zeros(2), np.ones(2), 9, np.random.default_rng(0))
    swarm.move(np.zeros((4, 2)))
    assert kstest(swarm.normal(20_000), "norm").pvalue > 0.01
    picks = np.vstack([np.arange(4), swarm.others(3)])
    assert_array_equal(np.sort(picks, axis=0).T, [range(4)] * 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"method": "psoo"}, "Did you mean 'pso'"),
        ({"options": {"wieght": 1}}, "Did you mean 'weight'"),
        ({"population": 3}, "population must be a whole number of at least 4"),
        ({"max_evaluations": 0}, "max_evaluations"),
        ({"spread": 0}, "spread"),
        ({"bounds": [0, 1]}, "one .low, high. for each"),
        ({"bounds": [(0, 1), (1, 0)]}, r"bounds\[1\]"),
        ({"bounds": [(0, np.inf)]}, "finite"),
        ({"x0": [2, 0]}, "inside the bounds"),
        ({"objective": lambda x: x.sum()}, "must map"),
        ({"method": "iwo", "options": {"most_seeds": 0}}, "tries no new points"),
    ],
)
def test_mistakes_are_named(change, message):
    with pytest.raises(InputError, match=message):
        minimize(**{"objective": sphere, "bounds": SQUARE} | change)
