"""Sums by class and column: the state of every model but the Gaussian."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, u64
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import BAD_INDEX, Matrix, Sparse, split

# The part of a sum of fractions that rounding may account for.
ROUNDING = 1e-10
NEVER_LEARNED = "the model has not learned these rows with these labels and weights"


class Sums(NamedTuple):
    weights: Array  # of each class's rows
    cells: Array  # by class and column

    @classmethod
    def of(
        cls, examples: Examples, shape: tuple[int, int], encode: Callable[[Matrix], Matrix]
    ) -> "Sums":
        """Add up the rows, as ``encode`` gives each chunk of them."""

        def add_up(share: Examples) -> Sums:
            # Not `np.zeros`, whose pages would fault twice: when read, and again when written.
            sums = cls(np.zeros(shape[0]), np.full(shape, 0.0))
            runs = split(share.matrix)
            for chunk in map(share.select, runs) if len(runs) > 1 else [share]:
                _add_rows(encode(chunk.matrix), chunk.labels, chunk.row_weights(), sums)
            return sums

        total, *others = examples.map_shares(add_up, shape[0] * shape[1])
        for other in others:
            for array, more in zip(total, other, strict=True):
                array += more
        return total

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.weights + other.weights, self.cells + other.cells)

    def minus(self, other: "Sums") -> "Sums":
        weights, cells = subtract(self.weights, other.weights), subtract(self.cells, other.cells)
        if cells[weights == 0].max(initial=0) > ROUNDING * self.cells.max():
            raise Error(NEVER_LEARNED)
        cells[weights == 0] = 0
        return Sums(weights, cells)


def subtract(before: Array, taken: Array) -> Array:
    """What is left, without the dust of rounding. Taking more than there is is refused."""
    left = before - taken
    # Sums of whole numbers are exact, so a difference of 1 is never dust.
    if left.min() < -min(ROUNDING * before.max(), 0.5):
        raise Error(NEVER_LEARNED)
    left[left <= np.minimum(ROUNDING * before, 0.5)] = 0
    return left


def _add_rows(matrix: Matrix, labels: Array, weights: Array, sums: Sums) -> None:
    if isinstance(matrix, Sparse):
        if not _add_sparse(matrix.values, matrix.columns, matrix.offsets, labels, weights, *sums):
            raise Error(BAD_INDEX)
    else:
        _add_dense.expect(matrix.values.size)
        _add_dense(matrix.values, labels, weights, *sums)


@kernel(microseconds=0.3)
def _add_sparse(
    values: Array,
    columns: Array,
    offsets: Array,
    labels: Array,
    weights: Array,
    totals: Array,
    cells: Array,
) -> bool:
    """Whether every column was in range."""
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        totals[label] += weight
        for cell in range(offsets[row], offsets[row + 1]):
            column = u64(columns[u64(cell)])
            if column >= u64(cells.shape[1]):
                return False
            cells[label, column] += weight * values[u64(cell)]
    return True


@kernel(microseconds=0.2)
def _add_dense(values: Array, labels: Array, weights: Array, totals: Array, cells: Array) -> None:
    for row in range(len(labels)):
        label, weight = labels[row], weights[row]
        totals[label] += weight
        for column in range(values.shape[1]):
            cells[label, column] += weight * values[row, column]
