"""Small tools for NumPy arrays, above all for rows of unequal length laid end to end."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def offsets_of(lengths: Array, dtype: type[np.generic] = np.int64) -> Array:
    """Where each row starts, and last where the final one ends."""
    offsets = np.zeros(len(lengths) + 1, dtype)
    np.cumsum(lengths, dtype=dtype, out=offsets[1:])
    return offsets


def run_offsets(ordered: Array) -> Array:
    """The offsets of the runs of equal values."""
    boundary = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=boundary[1:-1])
    return np.flatnonzero(boundary)


def row_sums(values: Array, offsets: Array) -> Array:
    """The sum of each row, in float64."""
    rows = len(offsets) - 1
    return np.bincount(np.repeat(np.arange(rows), np.diff(offsets)), values, rows)


def ranges(starts: Array, lengths: Array) -> Array:
    """``range(start, start + length)`` for each pair, joined."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def split_rows(offsets: Array, size: int) -> list[slice]:
    """Cut rows into consecutive groups that each hold about ``size`` items."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size)).tolist()
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts, len(offsets) - 1}))]


def is_among(values: Array, ordered: Array) -> Array:
    """``np.isin`` for a haystack that is already sorted."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values
