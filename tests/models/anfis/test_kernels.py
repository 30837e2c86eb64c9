"""The compiled arithmetic against the plain formulas, and gradients against finite differences."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from gspm.models.anfis.consequents import Solver
from gspm.models.anfis.gram import gram_matrix
from gspm.models.anfis.hybrid import premise_gradient
from gspm.models.anfis.kernels import BELL, GAUSSIAN
from gspm.models.anfis.rows import Rows
from gspm.models.anfis.system import MEMBERSHIPS, Premises, shaped_sets

every_kind = pytest.mark.parametrize("kind", range(4), ids=MEMBERSHIPS)


def problem(kind, dtype=float, inputs=5, outputs=1, logistic=False, shared=False):
    rng = np.random.default_rng(inputs)
    X, targets = rng.uniform(-1, 1, (500, inputs)), rng.random((500, outputs)).round()
    rows = Rows(X, targets, rng.uniform(0.5, 2, 500), logistic, np.dtype(dtype))
    count = 3 * inputs
    antecedents = np.arange(count).reshape(3, inputs)
    if shared:
        antecedents[1, 0] = antecedents[0, 0]
    sets = shaped_sets(rng.uniform(-0.5, 0.5, count), rng.uniform(1, 1.5, count), kind)
    start = Premises(antecedents, np.full(count, kind), np.zeros(3), sets.astype(dtype))
    return rows, start.moved(rng.uniform(-0.2, 0.2, (count, start.free)))


def membership(x, kind, centre, first, second, top):
    if kind == GAUSSIAN:
        return np.exp(-((x - centre) ** 2) / (2 * first**2))
    if kind == BELL:
        return 1 / (1 + np.abs((x - centre) / first) ** (2 * second))
    corners = [centre - top - first, centre - top, centre + top, centre + top + second]
    return np.interp(x, corners, [0, 1, 1, 0])


def plain_strengths(X, premises):
    products = np.ones((len(X), len(premises.antecedents)))
    for (rule, j), s in np.ndenumerate(premises.antecedents):
        products[:, rule] *= membership(X[:, j], premises.kinds[s], *premises.sets[s].tolist())
    return products / products.sum(axis=1, keepdims=True)


def design(X, strengths):
    terms = np.column_stack([X, np.ones(len(X))])
    return (strengths[:, :, None] * terms[:, None]).reshape(len(X), -1)


def unblocked(blocks):
    return np.concatenate(blocks, axis=1).T[:500]


@every_kind
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-4)])
@pytest.mark.parametrize("inputs", [1, 3, 4, 13])
def test_outputs_match_the_plain_formula(kind, dtype, tolerance, inputs):
    rows, premises = problem(kind, dtype, inputs)
    consequents = np.random.default_rng(1).normal(size=(2, 3, inputs + 1)).astype(dtype)
    strengths, outputs = map(unblocked, premises.evaluate(rows.blocks, consequents))
    expected = plain_strengths(rows.inputs, premises)
    assert_allclose(strengths, expected, atol=tolerance)
    linear = design(rows.inputs, expected) @ consequents.reshape(2, -1).T
    assert_allclose(outputs, linear, atol=tolerance)
    constants = premises.evaluate(rows.blocks, consequents[..., -1:].copy())[1]
    assert_allclose(unblocked(constants), expected @ consequents[..., -1].T, atol=tolerance)


@every_kind
def test_the_nearest_rule_fires_where_every_plain_product_is_zero(kind):
    sets = shaped_sets(np.array([0.0, 1.0]), np.array([0.01, 0.01]), kind)
    premises = Premises(np.array([[0], [1]]), np.full(2, kind), np.zeros(2), sets)
    rows = Rows(np.array([[-0.5], [1.5], [1e6]]), np.zeros((3, 1)), np.ones(3), False, sets.dtype)
    strengths = unblocked(premises.evaluate(rows.blocks)[0])[:3]
    assert_allclose(strengths.sum(axis=1), 1)
    assert strengths[0, 0] > 0.9 and strengths[1, 1] > 0.9


@pytest.mark.parametrize("inputs", [1, 4, 6])
def test_gram_matrix_matches_the_design_matrix(inputs):
    rows, premises = problem(GAUSSIAN, inputs=inputs)
    strengths = premises.evaluate(rows.blocks)[0]
    for terms, columns in [
        (inputs + 1, design(rows.inputs, unblocked(strengths))),
        (1, unblocked(strengths)),
    ]:
        gram = gram_matrix(rows.blocks, strengths, rows.block_weights[:, 0], terms)
        assert_allclose(gram, columns.T * rows.weights @ columns, atol=1e-10)


def test_without_a_ridge_consequents_are_weighted_least_squares():
    rows, premises = problem(GAUSSIAN)
    root = np.sqrt(rows.weights)[:, None]
    columns = design(rows.inputs, plain_strengths(rows.inputs, premises))
    expected = np.linalg.lstsq(root * columns, root * rows.targets)[0]
    solution = Solver(rows, 6, 0.0).settle(premises)
    assert_allclose(solution.consequents.ravel(), expected.ravel(), atol=1e-6)


@every_kind
@pytest.mark.parametrize(("logistic", "outputs"), [(False, 1), (True, 1), (True, 3)])
def test_gradient_matches_finite_differences(kind, logistic, outputs):
    rows, premises = problem(kind, outputs=outputs, logistic=logistic, shared=True)
    solution = Solver(rows, 6, 0.1).settle(premises)
    gradient = premise_gradient(rows, premises, solution)

    def half_deviance(step):
        return (
            rows.deviance(premises.moved(step).evaluate(rows.blocks, solution.consequents)[1]) / 2
        )

    nudges = 1e-6 * np.eye(gradient.size).reshape(-1, *gradient.shape)
    differences = [(half_deviance(nudge) - half_deviance(-nudge)) / 2e-6 for nudge in nudges]
    assert np.abs(gradient).max() > 0.01
    assert_allclose(gradient.ravel(), differences, atol=1e-5)
