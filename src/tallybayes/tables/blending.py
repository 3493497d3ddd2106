"""Fitting the weights of the terms, and a bias for each class.

This does not add up like counts do, so it is fitted afterwards, on the terms of rows that the
model has not seen or has left out.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array

_BIAS_STIFFNESS = 1.0
_MAX_STEPS = 40
_MAX_HALVINGS = 12
_MEMORY = 10
# The search ends when two steps gain less than this part of the loss.
_TOLERANCE = 1e-3


class Scored(NamedTuple):
    terms: Array  # float32, by term, class and row; each is measured from the row's true class
    labels: Array
    weights: Array


def fit_weights(
    rows: Scored, log_prior: Array, usual: Array, stiffness: Array
) -> tuple[Array, Array]:
    """Minimise the summed log loss, plus a penalty for leaving the usual weights and no bias.

    No weight goes below 0.
    """
    objective = _Objective(rows, log_prior, usual, stiffness)
    point = _minimise(objective, np.arange(len(objective.centre)) < len(usual))
    return point[: len(usual)], point[len(usual) :]


class _Objective:
    """A point holds the weights, and then the biases."""

    def __init__(self, rows: Scored, log_prior: Array, usual: Array, stiffness: Array) -> None:
        _, classes, _ = self._shape = rows.terms.shape
        self._terms = rows.terms.reshape(len(usual), -1)
        self._count, self._weights, self._log_prior = len(usual), rows.weights, log_prior
        self._class_weights = np.bincount(rows.labels, rows.weights, classes)
        self._is_live = np.isfinite(log_prior)
        self.centre = np.concatenate([usual, np.zeros(classes)])
        self._stiffness = np.concatenate([stiffness, np.full(classes, _BIAS_STIFFNESS)])

    def at(self, point: Array) -> tuple[float, Array]:
        """The loss, and the probabilities behind it times their rows' weights."""
        offsets = self._log_prior + point[self._count :]
        logits = (point[: self._count].astype(np.float32) @ self._terms).reshape(self._shape[1:])
        logits += offsets[:, None].astype(np.float32)
        logits -= (highest := logits.max(axis=0))
        # Clipped, since numbers too small to be normal are very slow.
        masses = np.exp(np.maximum(logits, -40, out=logits), out=logits)
        totals = masses.sum(axis=0)
        masses *= (self._weights / totals).astype(np.float32)
        loss = self._weights @ (highest + np.log(totals))
        loss -= self._class_weights[self._is_live] @ offsets[self._is_live]
        return float(loss + self._stiffness @ np.square(point - self.centre) / 2), masses

    def gradient(self, point: Array, masses: Array) -> Array:
        by_class = masses.sum(axis=1, dtype=np.float64) - self._class_weights
        by_term = self._terms @ masses.ravel()
        return np.concatenate([by_term, by_class]) + self._stiffness * (point - self.centre)

    def curvatures(self, masses: Array) -> Array:
        """Roughly the Hessian's diagonal, which puts terms of any size on one scale."""
        shares = masses / self._weights.clip(min=1e-30).astype(np.float32)
        doubts = masses * (1 - shares)
        by_term = np.einsum("ts,ts,s->t", self._terms, self._terms, doubts.ravel())
        return np.concatenate([by_term, doubts.sum(axis=1)]) + self._stiffness


def _minimise(objective: _Objective, is_bounded: Array) -> Array:
    """L-BFGS, on the coordinates that their bound does not hold."""
    point, lowest = objective.centre, np.where(is_bounded, 0, -np.inf)
    loss, masses = objective.at(point)
    gradient, scales = objective.gradient(point, masses), 1 / objective.curvatures(masses)
    history: deque[tuple[Array, Array]] = deque(maxlen=_MEMORY)
    losses = [np.inf, np.inf, loss]
    while len(losses) < _MAX_STEPS + 3 and losses[-3] - loss > _TOLERANCE * loss:
        step = _direction(gradient, history, scales * ((point > lowest) | (gradient < 0)))
        for _ in range(_MAX_HALVINGS):
            trial = np.maximum(point - step, lowest)
            loss, masses = objective.at(trial)
            if loss < losses[-1]:
                break
            step /= 3
        else:
            break
        steeper = objective.gradient(trial, masses)
        history.append((trial - point, steeper - gradient))
        point, gradient = trial, steeper
        losses.append(loss)
    return point


def _direction(gradient: Array, history: deque[tuple[Array, Array]], scales: Array) -> Array:
    """The two-loop recursion. A scale of 0 holds its coordinate still."""
    is_free = scales > 0
    pairs = [(moved * is_free, changed * is_free) for moved, changed in history]
    triples = [(*pair, product) for pair in pairs if (product := pair[0] @ pair[1]) > 1e-12]
    step, shares = gradient * is_free, []
    for moved, changed, product in reversed(triples):
        shares.append(moved @ step / product)
        step -= shares[-1] * changed
    step *= scales
    if not triples:
        return step / np.sqrt(is_free.sum())
    _, changed, product = triples[-1]
    step *= product / (changed @ (scales * changed))
    for (moved, changed, product), share in zip(triples, reversed(shares), strict=True):
        step += (share - changed @ step / product) * moved
    return step
