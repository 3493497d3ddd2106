"""A matrix times a table that is by column and then class."""

from contextlib import nullcontext

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel, prefetch, u64
from tallybayes.core.threads import one_blas_thread
from tallybayes.matrices.matrix import BAD_INDEX, Matrix, Sparse

# OpenBLAS does this many multiplications on one thread without being told to.
_SERIAL_PRODUCTS = 1 << 18
# With fewer classes than this, sums held in registers beat vector instructions.
_MANY_CLASSES = 8
# A large table misses the cache, so its rows are asked for ahead, a cache line at a time.
_LOOKAHEAD = 16
_LINE_VALUES = 8


def multiply(matrix: Matrix, table: Array, scores: Array) -> None:
    """Set ``scores`` to ``matrix @ table``."""
    if not isinstance(matrix, Sparse):
        _multiply_dense(matrix.values, table, scores)
        return
    run = _multiply_in_pairs if table.shape[1] < _MANY_CLASSES else _multiply_at_once
    run.expect(len(matrix.values) * table.shape[1])
    if not run(matrix.values, matrix.columns, matrix.offsets, table, scores):
        raise Error(BAD_INDEX)


def _multiply_dense(values: Array, table: Array, scores: Array) -> None:
    is_small = len(values) * table.size <= _SERIAL_PRODUCTS
    # The caller checks the scores.
    with (
        np.errstate(over="ignore", invalid="ignore"),
        nullcontext() if is_small else one_blas_thread(),
    ):
        np.matmul(values.astype(np.float64, copy=False), table, out=scores)


@kernel(microseconds=0.2)
def _multiply_in_pairs(
    values: Array, columns: Array, offsets: Array, table: Array, scores: Array
) -> bool:
    """Whether every column was in range."""
    rows, classes = scores.shape
    for row in range(rows):
        for left in range(0, classes, 2):
            right = min(left + 1, classes - 1)
            left_sum = right_sum = 0.0
            for cell in range(offsets[row], offsets[row + 1]):
                value, column = values[u64(cell)], u64(columns[u64(cell)])
                if column >= u64(len(table)):
                    return False
                left_sum += value * table[column, u64(left)]
                right_sum += value * table[column, u64(right)]
            scores[row, left], scores[row, right] = left_sum, right_sum
    return True


@kernel(microseconds=0.2)
def _multiply_at_once(
    values: Array, columns: Array, offsets: Array, table: Array, scores: Array
) -> bool:
    """Whether every column was in range."""
    rows, classes = scores.shape
    for row in range(rows):
        for label in range(classes):
            scores[row, label] = 0.0
        for cell in range(offsets[row], offsets[row + 1]):
            value, column = values[u64(cell)], u64(columns[u64(cell)])
            if column >= u64(len(table)):
                return False
            soon = columns[u64(min(cell + _LOOKAHEAD, len(columns) - 1))] * classes
            for line in range(0, classes + _LINE_VALUES - 1, _LINE_VALUES):
                prefetch(table, soon + line)
            for label in range(classes):
                scores[row, label] += value * table[column, label]
    return True
