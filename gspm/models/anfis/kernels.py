"""The compiled arithmetic of a Takagi-Sugeno system.

Rows come in blocks of shape (inputs + 1, rows), standardised, with ones in the last line. Every
inner loop runs along the rows, so it vectorises and no row affects another. The same code serves
float32 and float64. `system.py` describes the arrays of fuzzy sets and rules.
"""

from math import factorial, log

import numpy as np
from numba import njit

GAUSSIAN, BELL, TRIANGULAR, TRAPEZOIDAL = range(4)
LN2 = log(2)
# Strengths are kept as base-2 logarithms. A rule this far below the strongest counts as this far,
# which keeps the products of strengths clear of subnormal numbers.
FAINTEST = -50.0
# What a triangle or trapezoid gives outside its feet, so that some rule always fires.
OUTSIDE = -100.0

_EXP2_SERIES = np.array([LN2**power / factorial(power) for power in range(13)])
_LOG2_SERIES = np.array([2 / LN2 / (2 * power + 1) for power in range(10)])

_ROWWISE = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": {"contract"}}
_SUMMING = _ROWWISE | {"fastmath": {"contract", "reassoc", "nsz"}}


@njit(**_ROWWISE)
def _exp2(power: float, real: type) -> float:
    """Return 2 ** power, for a power within 126 of zero. Unlike np.exp, this vectorises."""
    whole = np.rint(power)
    degree = np.finfo(real).bits // 5
    series = real(_EXP2_SERIES[degree])
    for term in range(degree - 1, -1, -1):
        series = series * (power - whole) + real(_EXP2_SERIES[term])
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@njit(**_ROWWISE)
def _log2(value: float, real: type) -> float:
    """Return log2(value), for a positive value in the range of float32."""
    # Counting from the bits of sqrt(1/2) leaves a mantissa between 0.71 and 1.41.
    whole = np.int32(np.float32(value).view(np.int32) - 0x3F3504F3) >> 23
    nearest = np.int32((whole + 127) << 23).view(np.float32)
    ratio = (value - nearest) / (value + nearest)
    degree = np.finfo(real).bits // 4 - 7 if np.finfo(real).bits > 32 else 2
    series = real(_LOG2_SERIES[degree])
    for term in range(degree - 1, -1, -1):
        series = series * (ratio * ratio) + real(_LOG2_SERIES[term])
    return series * ratio + real(np.int32(whole))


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
) -> None:
    """Fill the normalised `strengths` (block, rule, row) and the `outputs` (block, output, row)."""
    real = blocks.dtype.type
    zero, one = real(0), real(1)
    rules, inputs = antecedents.shape
    width = blocks.shape[2]
    work = np.empty(width, real)
    for b in range(len(blocks)):
        block, strength = blocks[b], strengths[b]
        for r in range(rules):
            level, start = strength[r], real(log_weights[r])
            for i in range(width):
                level[i] = start
            for j in range(inputs):
                s, x = antecedents[r, j], block[j]
                if s < 0:
                    continue
                centre, steepness = sets[s, 0], one / sets[s, 1]
                if kinds[s] == GAUSSIAN:
                    steepness *= real((2 * LN2) ** -0.5)
                    for i in range(width):
                        distance = (x[i] - centre) * steepness
                        level[i] -= distance * distance
                elif kinds[s] == BELL:
                    power = real(2) * sets[s, 2]
                    for i in range(width):
                        distance = abs(x[i] - centre) * steepness + real(1e-30)
                        odds = max(power * _log2(distance, real), real(FAINTEST))
                        level[i] -= _log2(one + _exp2(min(odds, real(-OUTSIDE)), real), real)
                else:
                    falling, top = one / sets[s, 2], sets[s, 3]
                    for i in range(width):
                        away = x[i] - centre
                        height = one - max((-away - top) * steepness, (away - top) * falling, zero)
                        inside = _log2(max(height, real(2.0**OUTSIDE)), real)
                        level[i] += inside + min(height, zero)

        # Normalise against the strongest rule, so that the sum never underflows.
        for i in range(width):
            work[i] = strength[0, i]
        for r in range(1, rules):
            for i in range(width):
                work[i] = max(work[i], strength[r, i])
        for r in range(rules):
            for i in range(width):
                strength[r, i] = _exp2(max(strength[r, i] - work[i], real(FAINTEST)), real)
        for i in range(width):
            work[i] = zero
        for r in range(rules):
            for i in range(width):
                work[i] += strength[r, i]
        for i in range(width):
            work[i] = one / work[i]
        for r in range(rules):
            for i in range(width):
                strength[r, i] *= work[i]

        slopes = consequents.shape[2] - 1
        for k in range(len(consequents)):
            output = outputs[b, k]
            for i in range(width):
                output[i] = zero
            for r in range(rules):
                intercept = consequents[k, r, slopes]
                for i in range(width):
                    work[i] = intercept
                for j in range(slopes):
                    slope = consequents[k, r, j]
                    for i in range(width):
                        work[i] += slope * block[j, i]
                for i in range(width):
                    output[i] += strength[r, i] * work[i]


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
) -> np.ndarray:
    """Return each agent's weighted sum of squared errors; `sets` and `consequents` are stacks."""
    real = blocks.dtype.type
    width = blocks.shape[2]
    strengths = np.empty((1, len(antecedents), width), real)
    outputs = np.empty((1, targets.shape[1], width), real)
    totals = np.empty(len(sets))
    for agent in range(len(sets)):
        totals[agent] = 0
        for b in range(len(blocks)):
            evaluate(
                blocks[b : b + 1], antecedents, kinds, log_weights,
                sets[agent], consequents[agent], strengths, outputs,
            )  # fmt: skip
            for k in range(targets.shape[1]):
                output, total = outputs[0, k], real(0)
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
                        odds = power * _log2(abs(away) * steepness + real(1e-30), real)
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
