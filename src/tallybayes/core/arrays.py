"""Small tools for NumPy arrays, above all for rows of unequal length laid end to end."""

from collections.abc import Iterator, Sequence, Sized
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_BLOCK_ITEMS = 1 << 15


def offsets_of(lengths: Array, dtype: type[np.generic] = np.int64) -> Array:
    """Where each row starts, and last where the final one ends."""
    offsets = np.zeros(len(lengths) + 1, dtype)
    np.cumsum(lengths, dtype=dtype, out=offsets[1:])
    return offsets


def lengths_of(rows: Sequence[Sized]) -> Array:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def run_offsets(ordered: Array) -> Array:
    """The offsets of the runs of equal values."""
    boundary = np.ones(len(ordered) + 1, bool)
    np.not_equal(ordered[1:], ordered[:-1], out=boundary[1:-1])
    return np.flatnonzero(boundary)


def ranges(starts: Array, lengths: Array) -> Array:
    """``range(start, start + length)`` for each pair, joined."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def split_rows(offsets: Array, size: int) -> list[slice]:
    """Cut rows into consecutive, even groups that each hold up to about ``size`` items."""
    total = int(offsets[-1])
    groups = max(1, -(-total // size))
    cuts = offsets.searchsorted(
        (np.arange(1, groups) * total // groups).astype(offsets.dtype)
    ).tolist()
    return [slice(*pair) for pair in pairwise(sorted({0, *cuts, len(offsets) - 1}))]


def spans(size: int) -> Iterator[slice]:
    """Walk ``size`` items in steps whose temporary arrays stay in the cache."""
    return (slice(start, min(start + _BLOCK_ITEMS, size)) for start in range(0, size, _BLOCK_ITEMS))


def blocks(offsets: Array) -> Iterator[tuple[slice, slice, Array]]:
    """`spans` for whole rows: the rows, their items, and which of those rows each item is in."""
    for rows in split_rows(offsets, _BLOCK_ITEMS):
        bounds = offsets[rows.start : rows.stop + 1]
        yield rows, slice(bounds[0], bounds[-1]), np.bincount(bounds[1:] - bounds[0])[:-1].cumsum()


def is_among(values: Array, ordered: Array) -> Array:
    """``np.isin`` for a haystack that is already sorted."""
    if not len(ordered):
        return np.zeros(len(values), bool)
    return ordered.take(np.searchsorted(ordered, values), mode="clip") == values
