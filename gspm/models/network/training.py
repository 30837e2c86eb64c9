"""Levenberg-Marquardt training of tanh units under a linear output.

Inputs are `columns`: one standardised input in each row, and last a row of ones. A weight vector
holds each unit's input weights and bias, then the units' output weights, then the output's bias.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri

# Gentler than the usual 10, which gives early stopping too few fits to choose from.
_DAMPING_FACTOR = 3.0
_MOST_DAMPING = 1e10
_FIRST_DECAY = 0.1
_SETTLED_STEPS = 10


class Trained(NamedTuple):
    """The weights that a training kept, and what it saw on the way."""

    weights: np.ndarray
    history: np.ndarray  # evaluations so far, and the least training RMSE so far


def random_weights(inputs: int, units: int, random: np.random.RandomState) -> np.ndarray:
    """Return Nguyen and Widrow's start (1990), which spreads the units' bends over the data."""
    reach = 0.7 * units ** (1 / inputs)
    slopes = random.normal(size=(units, inputs))
    # The rule is for inputs between -1 and 1; even ones, standardised, reach the root of three.
    slopes *= reach / np.sqrt(3) / np.linalg.norm(slopes, axis=1, keepdims=True)
    hidden = np.column_stack([slopes, random.uniform(-reach, reach, units)])
    return np.concatenate([hidden.ravel(), random.normal(size=units) * 0.5 / np.sqrt(units), [0]])


def layers(weights: np.ndarray, inputs: int) -> tuple[np.ndarray, np.ndarray, float]:
    """Split a weight vector into the hidden layer, the output weights and the output's bias."""
    units = len(weights) // (inputs + 2)
    return weights[: -units - 1].reshape(units, -1), weights[-units - 1 : -1], weights[-1]


def respond(weights: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the network's output and its units' activity."""
    hidden, outgoing, bias = layers(weights, len(columns) - 1)
    activity = np.tanh(hidden @ columns)
    return outgoing @ activity + bias, activity


def jacobian(weights: np.ndarray, columns: np.ndarray, activity: np.ndarray) -> np.ndarray:
    """Return the derivative of each row's output by each weight, as (weights, rows)."""
    hidden, outgoing, _ = layers(weights, len(columns) - 1)
    derivatives = np.empty((len(weights), columns.shape[1]))
    slopes = outgoing[:, None] * (1 - activity * activity)
    np.multiply(slopes[:, None], columns, out=derivatives[: hidden.size].reshape(*hidden.shape, -1))
    derivatives[hidden.size : -1], derivatives[-1] = activity, 1
    return derivatives


class _Descent:
    """Damped Gauss-Newton steps on the squared errors plus `decay` times the squared weights."""

    def __init__(self, weights: np.ndarray, columns: np.ndarray, y: np.ndarray) -> None:
        self.columns, self.y = columns, y
        # In proportion to the curvature. With less, the first steps leap past every smooth fit.
        self.damping = 0.1 * len(y)
        self.evaluations = 0
        self.history: list[tuple[int, float]] = []
        self._move(weights, *self._evaluate(weights))

    def _evaluate(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.evaluations += 1
        output, activity = respond(weights, self.columns)
        return output - self.y, activity

    def _move(self, weights: np.ndarray, errors: np.ndarray, activity: np.ndarray) -> None:
        derivatives = jacobian(weights, self.columns, activity)
        self.weights, self.sse = weights, float(errors @ errors)
        self.curvature, self.gradient = derivatives @ derivatives.T, derivatives @ errors
        self.history.append((self.evaluations, np.sqrt(self.sse / len(self.y))))

    def shifted_curvature(self, shift: float) -> np.ndarray:
        shifted = self.curvature.copy()
        shifted.flat[:: len(shifted) + 1] += shift
        return shifted.T

    def step(self, decay: float = 0.0) -> bool:
        """Take one step downhill, damping it until it is one. Return False if there is none."""
        gradient = self.gradient + decay * self.weights
        before = self.sse + decay * (self.weights @ self.weights)
        while self.damping < _MOST_DAMPING and np.abs(gradient).max() > 1e-7:
            system = self.shifted_curvature(self.damping + decay)
            _, change, singular = dposv(system, gradient, lower=True, overwrite_a=True)
            if not singular:
                weights = self.weights - change
                errors, activity = self._evaluate(weights)
                if errors @ errors + decay * (weights @ weights) < before:
                    self.damping = max(self.damping / _DAMPING_FACTOR, 1e-20)
                    self._move(weights, errors, activity)
                    return True
            self.damping *= _DAMPING_FACTOR
        return False

    def result(self, weights: np.ndarray) -> Trained:
        history = np.array(self.history)
        history[:, 1] = np.minimum.accumulate(history[:, 1])
        return Trained(weights, history)


def train_early_stopping(
    weights: np.ndarray,
    columns: np.ndarray,
    y: np.ndarray,
    held_out: np.ndarray,
    epochs: int,
    patience: int,
) -> Trained:
    """Train on the rows not `held_out`, and keep the weights that did best on those that are."""
    descent = _Descent(weights, np.ascontiguousarray(columns[:, ~held_out]), y[~held_out])
    checked, truth = columns[:, held_out], y[held_out]

    def error(weights: np.ndarray) -> float:
        return float(np.sum((respond(weights, checked)[0] - truth) ** 2))

    least, failures = error(weights), 0
    for _ in range(epochs):
        if failures == patience or not descent.step():
            break
        failures += 1
        if (latest := error(descent.weights)) < least:
            weights, least, failures = descent.weights, latest, 0
    return descent.result(weights)


def train_bayesian(
    weights: np.ndarray, columns: np.ndarray, y: np.ndarray, epochs: int
) -> tuple[Trained, float, float]:
    """Train with a weight decay that MacKay's evidence rule re-estimates after every step.

    Returns the training, the effective number of weights, and the variance of the noise. In the
    usual symbols these two are gamma and 1 / (2 beta), and the decay is alpha / beta.
    """
    descent, decay, noises = _Descent(weights, columns, y), _FIRST_DECAY, []
    for _ in range(epochs):
        moved = descent.step(decay)
        effective = _effective_weights(descent, decay)
        noises.append(descent.sse / (len(y) - effective))
        recent = noises[-_SETTLED_STEPS:]
        if not moved or (len(recent) == _SETTLED_STEPS and np.ptp(recent) < 1e-3 * recent[-1]):
            break
        mackay = noises[-1] * effective / max(descent.weights @ descent.weights, 1e-30)
        # With as many weights as rows, the rule alone runs to an exact fit and reports no noise.
        # This floor holds the effective weights to half of the rows.
        floor = decay * (2 * effective / len(y)) ** 2
        # The bounds keep the system solvable on exact data, and finite on pure noise.
        decay = float(np.clip(max(mackay, floor), 1e-11 * len(y), 1e9))
    return descent.result(descent.weights), effective, noises[-1]


def _effective_weights(descent: _Descent, decay: float) -> float:
    factor = dpotrf(descent.shifted_curvature(decay), lower=True, overwrite_a=True)[0]
    trace_of_inverse = np.sum(dtrtri(factor, lower=True, overwrite_c=True)[0] ** 2)
    return float(np.clip(len(factor) - decay * trace_of_inverse, 1e-9, len(descent.y) - 1))
