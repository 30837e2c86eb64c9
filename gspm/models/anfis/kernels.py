"""The compiled arithmetic of a Takagi-Sugeno system.

Rows come in blocks of shape (inputs + 1, rows), standardised, with ones in the last line. Every
inner loop runs along the rows, so it vectorises and no row affects another. The same code serves
float32 and float64. `system.py` describes the arrays of fuzzy sets and rules.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial

GAUSSIAN, BELL, TRIANGULAR, TRAPEZOIDAL = range(4)
LN2 = float(np.log(2))
# Strengths are kept as base-2 logarithms. A rule this far below the strongest counts as this far,
# which keeps the products of strengths clear of subnormal numbers.
FAINTEST = -50.0
# What a triangle or trapezoid gives outside its feet, so that some rule always fires.
OUTSIDE = -100.0

_ROWWISE: dict[str, Any] = {
    "nogil": True,
    "cache": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
}
_SUMMING: dict[str, Any] = _ROWWISE | {"fastmath": {"contract", "reassoc", "nsz"}}


def _series(function: Callable, domain: tuple[float, float], *degrees: int) -> np.ndarray:
    """Return polynomials close to `function`, one a line, lowest power first."""
    fits = (Chebyshev.interpolate(function, degree, domain) for degree in degrees)
    lines = (fit.convert(kind=Polynomial).coef for fit in fits)
    return np.array([np.pad(line, (0, max(degrees) + 1 - len(line))) for line in lines])


# np.exp and np.log stay scalar in numba. These are good to 4e-6 in float32 and 1e-13 in float64.
_EXP2 = _series(np.exp2, (-0.5, 0.5), 4, 10)
_LOG2 = _series(lambda x: np.log1p(x) / x / LN2, (0.5**0.5 - 1, 2**0.5 - 1), 5, 15)
_ROUNDER = np.float32(1.5 * 2**23 + 127)


@njit(**_ROWWISE)
def _exp2(power: float, real: type) -> float:
    """Return 2 ** power, for a power within 126 of zero."""
    line, degree = (0, 4) if np.finfo(real).bits == 32 else (1, 10)
    # The sum's last bits are the nearest whole power, in the form of a float32's exponent.
    rounded = np.float32(np.float32(power) + _ROUNDER)
    fraction = power - (rounded - _ROUNDER)
    series = real(_EXP2[line, degree])
    for term in range(degree - 1, -1, -1):
        series = series * fraction + real(_EXP2[line, term])
    return series * np.int32(rounded.view(np.int32) << 23).view(np.float32)


@njit(**_ROWWISE)
def _log2(value: float, times: float, plus: float, real: type) -> float:
    """Return times * log2(value) + plus. A value below float32's range gives about -127."""
    line, degree = (0, 5) if np.finfo(real).bits == 32 else (1, 15)
    # Counting from the bits of sqrt(1/2) leaves a mantissa between 0.71 and 1.41.
    exponent = np.int32((np.float32(value).view(np.int32) - 0x3F3504F3) & -0x800000)
    excess = value * np.int32(0x3F800000 - exponent).view(np.float32) - real(1)
    series = times * real(_LOG2[line, degree])
    for term in range(degree - 1, -1, -1):
        series = series * excess + times * real(_LOG2[line, term])
    return series * excess + (real(exponent) * (times * real(2.0**-23)) + plus)


@njit(**_ROWWISE)
def _add_bells(
    block: np.ndarray,
    asked: np.ndarray,
    kinds: np.ndarray,
    sets: np.ndarray,
    level: np.ndarray,
    work: np.ndarray,
) -> None:
    """Add the log memberships of a rule's bells to `level`."""
    real = block.dtype.type
    product, odds = work[0], work[1]
    # In float32, four bells share one logarithm, so each is held above 2 ** -30.
    group = 4 if np.finfo(real).bits == 32 else 1
    for first in range(0, len(asked), group):
        for i in range(len(level)):
            product[i] = 1
        for j in range(first, min(first + group, len(asked))):
            s = asked[j]
            if s < 0 or kinds[s] != BELL:
                continue
            centre, width, power = sets[s, 0], sets[s, 1], real(2) * sets[s, 2]
            shift = _log2(width, -power, real(0), real)
            for i in range(len(level)):
                odds[i] = _log2(abs(block[j, i] - centre), power, shift, real)
            for i in range(len(level)):
                held = min(max(odds[i], real(FAINTEST)), real(120 / group))
                product[i] += product[i] * _exp2(held, real)
        for i in range(len(level)):
            level[i] = _log2(product[i], real(-1), level[i], real)


@njit(**_ROWWISE)
def _add_trapezoids(
    block: np.ndarray, asked: np.ndarray, kinds: np.ndarray, sets: np.ndarray, level: np.ndarray
) -> None:
    """Add the log memberships of a rule's triangles and trapezoids to `level`."""
    real = block.dtype.type
    zero, one = real(0), real(1)
    for j in range(len(asked)):
        s = asked[j]
        if s < 0 or kinds[s] < TRIANGULAR:
            continue
        centre, rising, falling, top = sets[s, 0], one / sets[s, 1], one / sets[s, 2], sets[s, 3]
        for i in range(len(level)):
            away = block[j, i] - centre
            height = one - max((-away - top) * rising, (away - top) * falling, zero)
            # Outside its feet the set fades with distance, so that the nearest rule wins.
            level[i] += _log2(max(height, real(2.0**OUTSIDE)), one, min(height, zero), real)


@njit(**_ROWWISE)
def _normalise(levels: np.ndarray, work: np.ndarray) -> None:
    """Turn log strengths into shares, against the strongest rule so that no sum underflows."""
    real = levels.dtype.type
    highest, total = work[0], work[1]
    for i in range(len(total)):
        highest[i], total[i] = levels[0, i], 0
    for r in range(1, len(levels)):
        for i in range(len(total)):
            highest[i] = max(highest[i], levels[r, i])
    for r in range(len(levels)):
        for i in range(len(total)):
            levels[r, i] = _exp2(max(levels[r, i] - highest[i], real(FAINTEST)), real)
            total[i] += levels[r, i]
    for i in range(len(total)):
        total[i] = real(1) / total[i]
    for r in range(len(levels)):
        for i in range(len(total)):
            levels[r, i] *= total[i]


@njit(**_ROWWISE)
def evaluate(
    blocks: np.ndarray,
    antecedents: np.ndarray,
    kinds: np.ndarray,
    log_weights: np.ndarray,
    sets: np.ndarray,
    consequents: np.ndarray,
    strengths: np.ndarray,
    outputs: np.ndarray,
    work: np.ndarray,
) -> None:
    """Fill the normalised `strengths` (block, rule, row) and the `outputs` (block, output, row).

    Where only the outputs are wanted, `strengths` may be one block, which is then reused.
    """
    real = blocks.dtype.type
    rules, inputs = antecedents.shape
    width, slopes = blocks.shape[2], consequents.shape[2] - 1
    # The hot loops take four inputs a pass, to save loads and stores. Zeros fill the last pass.
    gaussians = np.empty((rules, inputs + 3, 2), real)
    any_gaussian = any_bell = any_trapezoid = False
    for r in range(rules):
        for j in range(inputs + 3):
            s = antecedents[r, j] if j < inputs else -1
            kind = kinds[s] if s >= 0 else -1
            steepness = real((2 * LN2) ** -0.5) / sets[s, 1] if kind == GAUSSIAN else real(0)
            gaussians[r, j, 0], gaussians[r, j, 1] = steepness, -steepness * sets[s, 0]
            any_gaussian |= kind == GAUSSIAN
            any_bell |= kind == BELL
            any_trapezoid |= kind >= TRIANGULAR

    for b in range(len(blocks)):
        x, levels = blocks[b], strengths[b % len(strengths)]
        for r in range(rules):
            start = real(log_weights[r])
            for i in range(width):
                levels[r, i] = start
            for j in range(0, inputs * any_gaussian, 4):
                j1, j2, j3 = min(j + 1, inputs), min(j + 2, inputs), min(j + 3, inputs)
                g = gaussians[r, j:]
                a0, a1, a2, a3 = g[0, 0], g[1, 0], g[2, 0], g[3, 0]
                b0, b1, b2, b3 = g[0, 1], g[1, 1], g[2, 1], g[3, 1]
                for i in range(width):
                    u0, u1 = a0 * x[j, i] + b0, a1 * x[j1, i] + b1
                    u2, u3 = a2 * x[j2, i] + b2, a3 * x[j3, i] + b3
                    levels[r, i] = levels[r, i] - u0 * u0 - u1 * u1 - u2 * u2 - u3 * u3
            if any_bell:
                _add_bells(x, antecedents[r], kinds, sets, levels[r], work)
            if any_trapezoid:
                _add_trapezoids(x, antecedents[r], kinds, sets, levels[r])
        _normalise(levels, work)

        for k in range(len(consequents)):
            output = outputs[b, k]
            for i in range(width):
                output[i] = 0
            for r in range(rules):
                p = consequents[k, r]
                for j in range(0, slopes + 1, 4):
                    j0 = inputs - slopes + j
                    j1, j2, j3 = min(j0 + 1, inputs), min(j0 + 2, inputs), min(j0 + 3, inputs)
                    p0 = p[j]
                    p1 = p[j + 1] if j + 1 <= slopes else real(0)
                    p2 = p[j + 2] if j + 2 <= slopes else real(0)
                    p3 = p[j + 3] if j + 3 <= slopes else real(0)
                    for i in range(width):
                        part = p0 * x[j0, i] + p1 * x[j1, i] + p2 * x[j2, i] + p3 * x[j3, i]
                        output[i] += levels[r, i] * part


@njit(**_SUMMING)
def squared_errors(
    blocks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    logistic: bool,
    antecedents: np.ndarray,
    kinds: np.ndarray,
    log_weights: np.ndarray,
    sets: np.ndarray,
    consequents: np.ndarray,
    strengths: np.ndarray,
    outputs: np.ndarray,
    work: np.ndarray,
) -> np.ndarray:
    """Return each agent's weighted sum of squared errors; `sets` and `consequents` are stacks."""
    real = blocks.dtype.type
    width = blocks.shape[2]
    totals = np.empty(len(sets))
    for agent in range(len(sets)):
        own_sets, own_consequents = sets[agent], consequents[agent]
        evaluate(
            blocks,
            antecedents,
            kinds,
            log_weights,
            own_sets,
            own_consequents,
            strengths,
            outputs,
            work,
        )
        totals[agent] = 0
        for b in range(len(blocks)):
            for k in range(targets.shape[1]):
                output, total = outputs[b, k], real(0)
                if logistic:
                    for i in range(width):
                        against = min(max(output[i] * real(-1 / LN2), real(-30)), real(30))
                        output[i] = real(1) / (real(1) + _exp2(against, real))
                for i in range(width):
                    error = output[i] - targets[b, k, i]
                    total += weights[b, 0, i] * error * error
                totals[agent] += total
    return totals


@njit(**_SUMMING)
def add_gradient(
    blocks: np.ndarray,
    antecedents: np.ndarray,
    kinds: np.ndarray,
    sets: np.ndarray,
    blame: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Add the loss's derivatives by each set's centre and by the logarithms of its other numbers.

    `blame` (block, rule, row) is the derivative of the loss by the rule's log strength.
    """
    real = blocks.dtype.type
    zero, one = real(0), real(1)
    width = blocks.shape[2]
    for b in range(len(blocks)):
        for r in range(len(antecedents)):
            for j in range(antecedents.shape[1]):
                s, x, share = antecedents[r, j], blocks[b, j], blame[b, r]
                centre, steepness = sets[s, 0], one / sets[s, 1]
                by_centre = by_width = by_third = by_top = zero
                if kinds[s] == GAUSSIAN:
                    for i in range(width):
                        distance = (x[i] - centre) * steepness
                        by_centre += share[i] * distance * steepness
                        by_width += share[i] * distance * distance
                elif kinds[s] == BELL:
                    power = real(2) * sets[s, 2]
                    for i in range(width):
                        away = x[i] - centre
                        odds = _log2(abs(away) * steepness, power, zero, real)
                        against = _exp2(min(max(-odds, real(FAINTEST)), real(-FAINTEST)), real)
                        pull = share[i] / (one + against)
                        by_centre += pull * power * away / (away * away + real(1e-12))
                        by_width += pull * power
                        by_third -= pull * odds * real(LN2)
                else:
                    falling, top = one / sets[s, 2], sets[s, 3]
                    for i in range(width):
                        away = x[i] - centre
                        side = steepness if away < 0 else falling
                        drop = (abs(away) - top) * side
                        pull = share[i] / (one - drop) if drop < one else share[i] * real(LN2)
                        pull = pull if drop > zero else zero
                        by_centre += -pull * side if away < 0 else pull * side
                        by_width += pull * drop if away < 0 else zero
                        by_third += zero if away < 0 else pull * drop
                        by_top += pull * side * top
                gradient[s, 0] += by_centre
                gradient[s, 1] += by_width
                gradient[s, 2] += by_third
                gradient[s, 3] += by_top
