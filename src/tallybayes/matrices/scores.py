"""Finishing rows of scores, in place.

NumPy is slow along short rows but takes several exponentials at once, and kernels are the
opposite. So each does its part, in half the time of `tallybayes.core.probabilities.softmax`.
"""

import math

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel
from tallybayes.matrices.matrix import refuse_overflow


def add_intercepts(scores: Array, intercepts: Array, values: Array) -> None:
    """Complete the sums of some values. A sum that is not finite is refused."""
    if not _add_to_rows(scores, intercepts):
        refuse_overflow(values)


def to_probabilities(scores: Array) -> None:
    _subtract_highest(scores)
    _divide_by_total(np.exp(scores, out=scores))


def to_log_probabilities(scores: Array) -> None:
    _subtract_highest(scores)
    _subtract_log_total(scores, np.exp(scores))


@kernel(microseconds=1)
def _add_to_rows(scores: Array, intercepts: Array) -> bool:
    were_finite = True
    for row in range(len(scores)):
        for label in range(len(intercepts)):
            were_finite &= abs(scores[row, label]) < math.inf
            scores[row, label] += intercepts[label]
    return were_finite


@kernel(microseconds=1.5)
def _subtract_highest(scores: Array) -> None:
    rows, classes = scores.shape
    for row in range(rows):
        highest = -math.inf
        for label in range(classes):
            highest = max(highest, scores[row, label])
        for label in range(classes):
            scores[row, label] -= highest


@helper
def _total(table: Array, row: int) -> float:
    total = 0.0
    for label in range(table.shape[1]):
        total += table[row, label]
    return total


@kernel(microseconds=1.5)
def _divide_by_total(powers: Array) -> None:
    for row in range(len(powers)):
        total = _total(powers, row)
        for label in range(powers.shape[1]):
            powers[row, label] /= total


@kernel(microseconds=1.5)
def _subtract_log_total(scores: Array, powers: Array) -> None:
    for row in range(len(scores)):
        log_total = math.log(_total(powers, row))
        for label in range(scores.shape[1]):
            scores[row, label] -= log_total
