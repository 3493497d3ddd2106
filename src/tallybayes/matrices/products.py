"""The sums that score rows. Tables are by column and then class.

Each row's terms are added in the order of its columns, so a score never depends on other rows.
"""

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.matrices.matrix import BAD_INDEX, Matrix, Sparse

# One sum cannot use vector instructions without reordering its terms, but a block of rows can.
_BLOCK_ROWS = 128
# With fewer classes than this, sums held in registers beat vector instructions.
_MANY_CLASSES = 12


def multiply(matrix: Matrix, table: Array, scores: Array) -> None:
    """Set ``scores`` to ``matrix @ table``."""
    if not isinstance(matrix, Sparse):
        _run_dense(matrix.values, table, table, False, scores)
        return
    run = _multiply_in_pairs if table.shape[1] < _MANY_CLASSES else _multiply_at_once
    run.expect(len(matrix.values) * table.shape[1])
    if not run(matrix.values, matrix.columns, matrix.offsets, table, scores):
        raise Error(BAD_INDEX)


def weigh_distances(values: Array, centres: Array, factors: Array, scores: Array) -> None:
    """Set ``scores`` to the sums of ``factors * (values - centres) ** 2``."""
    _run_dense(values, centres, factors, True, scores)


def _run_dense(
    values: Array, centres: Array, factors: Array, is_squared: bool, scores: Array
) -> None:
    classes = factors.shape[1]
    _sum_dense.expect(values.size * classes)
    strip, sums = np.empty(_BLOCK_ROWS), np.empty((classes, _BLOCK_ROWS))
    _sum_dense(values, centres, factors, is_squared, strip, sums, scores)


@kernel(microseconds=0.4)
def _sum_dense(
    values: Array,
    centres: Array,
    factors: Array,
    is_squared: bool,
    strip: Array,
    sums: Array,
    scores: Array,
) -> None:
    columns, classes = factors.shape
    for start in range(0, len(values), _BLOCK_ROWS):
        rows = min(_BLOCK_ROWS, len(values) - start)
        for label in range(classes):
            for row in range(rows):
                sums[label, row] = 0.0
        for column in range(columns):
            for row in range(rows):
                strip[row] = values[u64(start + row), column]
            for label in range(classes):
                centre, factor = centres[column, label], factors[column, label]
                _add_strip(strip, rows, centre, factor, is_squared, sums, label)
        for row in range(rows):
            for label in range(classes):
                scores[u64(start + row), label] = sums[label, row]


@helper
def _add_strip(
    strip: Array, rows: int, centre: float, factor: float, is_squared: bool, sums: Array, label: int
) -> None:
    if is_squared:
        for row in range(rows):
            sums[label, row] += factor * (strip[row] - centre) * (strip[row] - centre)
    else:
        for row in range(rows):
            sums[label, row] += factor * strip[row]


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
            for label in range(classes):
                scores[row, label] += value * table[column, label]
    return True
