"""Dense and sparse matrices, which are read a chunk of rows at a time and never copied whole."""

import math
from itertools import pairwise
from typing import NamedTuple, NoReturn, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error

# Enough to outweigh the cost of a call, and few enough to stay in the cache between passes.
CHUNK_VALUES = 1 << 18

# SciPy does not check the indices it is given. `Sparse` checks offsets, and kernels the columns.
BAD_INDEX = "the sparse matrix is damaged: an index lies outside it"

_KERNEL_TYPES = frozenset(map(np.dtype, ("f8", "f4", "i8", "i4", "i2", "i1", "u1")))


class Dense(NamedTuple):
    values: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def select(self, rows: slice) -> "Dense":
        return Dense(_readable(self.values[rows]))

    def entries(self) -> tuple[Array, Array]:
        """The columns and values of a matrix of one row."""
        return np.arange(self.shape[1]), self.values[0]


class Sparse(NamedTuple):
    """Row ``r`` has the values and columns from ``offsets[r]`` to ``offsets[r + 1]``."""

    values: Array
    columns: Array
    offsets: Array
    width: int

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.offsets) - 1, self.width

    def select(self, rows: slice) -> "Sparse":
        offsets = self.offsets[rows.start : rows.stop + 1]
        cells = slice(offsets[0], offsets[-1])
        values, columns = self.values[cells], self.columns[cells]
        is_whole = len(values) == len(columns) == cells.stop - cells.start
        if not is_whole or (len(offsets) > 2 and (offsets[1:] < offsets[:-1]).any()):
            raise Error(BAD_INDEX)
        return Sparse(_readable(values), columns, offsets - cells.start, self.width)

    def entries(self) -> tuple[Array, Array]:
        """The columns and values of a matrix of one row."""
        return self.columns, self.values


Matrix: TypeAlias = Dense | Sparse


def split(matrix: Matrix, size: int = CHUNK_VALUES, row_cost: int = 1) -> list[slice]:
    """Cut the rows into even runs of up to about ``size`` values, whatever the cores."""
    rows = matrix.shape[0]
    work = matrix.values.size + rows * row_cost
    if work <= size:
        return [slice(0, rows)]
    # A power of two is shared evenly by most numbers of threads.
    runs = min(rows, 1 << math.ceil(math.log2(work / size)))
    return [slice(*pair) for pair in pairwise(rows * run // runs for run in range(runs + 1))]


def check_finite(values: Array) -> None:
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise Error(f"Input X contains {'NaN' if np.isnan(values).any() else 'infinity'}")


def check_not_negative(values: Array, model: str) -> None:
    if not values.min(initial=0) >= 0:
        check_finite(values)
        raise Error(f"Negative values in data passed to {model} (input X)")


def refuse_overflow(values: Array) -> NoReturn:
    """Say why a sum is not finite. A bad value spoils its sums, and they are fewer to check."""
    check_finite(values)
    raise Error("Input X contains a value too large to compute with")


def _readable(values: Array) -> Array:
    if values.dtype in _KERNEL_TYPES and values.flags.aligned:
        return values
    return values.view(np.uint8) if values.dtype == bool else values.astype(np.float64)
