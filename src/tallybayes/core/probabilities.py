"""From scores to probabilities."""

import math
from collections.abc import Iterator

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel

_PROBABILITIES_AT_ONCE = 1 << 20


@kernel(microseconds=3)
def softmax(scores: Array) -> None:
    """Turn each row of scores into probabilities, in place."""
    rows, classes = scores.shape
    for row in range(rows):
        highest, total = -math.inf, 0.0
        for label in range(classes):
            highest = max(highest, scores[row, label])
        for label in range(classes):
            scores[row, label] = math.exp(scores[row, label] - highest)
            total += scores[row, label]
        for label in range(classes):
            scores[row, label] /= total


def log_softmax(scores: Array) -> Array:
    """Log probabilities, which stay finite where the probabilities round to 0."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def log_shares(amounts: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(amounts / amounts.sum())


def in_parts(rows: int, classes: int) -> Iterator[slice]:
    """Consecutive rows at a time, so that many classes need no more memory than few."""
    step = _PROBABILITIES_AT_ONCE // max(1, classes)
    return (slice(start, start + step) for start in range(0, max(1, rows), step))
