"""The rows that bins, parents and weights are chosen on.

They are picked by a hash of their content, so neither the order of the rows nor how they were cut
into batches matters, and all copies of a row are in or out together. Every class has the same
quota, so a rare class is there in full.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.labels import Label, union
from tallybayes.core.threads import parallel_map
from tallybayes.tables.data.cells import Cells, Coded, Typed
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.data.kinds import Extent
from tallybayes.tables.data.table import Table
from tallybayes.tables.encoding import Encoded
from tallybayes.tokens.keys import START, token_key

_MOST_ROWS = 50_000
_MOST_CELLS = 10_000_000
_SURELY_COPIED = 1.1  # the number of distinct rows is only an estimate
_ALL = np.iinfo(np.uint64).max


class Picked(NamedTuple):
    """Distinct rows, in order of class and then of hash."""

    rows: Array
    weights: Array  # with those of their copies
    bounds: Array  # by class: its rows with lower hashes are all here


def pick(hashes: Array, labels: Array, weights: Array, bounds: Array, size: int) -> Picked:
    """At most about ``size`` distinct rows, of those under their class's bound."""
    order = np.flatnonzero(hashes < bounds[labels])
    order = order[np.argsort(hashes[order])]
    order = order[np.argsort(labels[order], kind="stable")]
    starts = run_offsets(hashes[order] + labels[order])[:-1]
    rows, totals = order[starts], np.add.reduceat(weights[order], starts)
    sizes = np.bincount(labels[rows], minlength=len(bounds))
    quota, firsts = _quota(sizes, size), np.cumsum(sizes) - sizes
    bounds = bounds.copy()
    bounds[sizes > quota] = hashes[rows[firsts[sizes > quota] + quota]]
    kept = hashes[rows] < bounds[labels[rows]]
    return Picked(rows[kept], totals[kept], bounds)


def _quota(sizes: Array, room: int) -> int:
    """The most rows that a class may have, for all to fit. More rows never raise it."""
    ordered = np.sort(sizes)
    quotas = (room - (np.cumsum(ordered) - ordered)) // np.arange(len(sizes), 0, -1)
    return max(2, int(quotas[(ordered > quotas).argmax()])) if sizes.sum() > room else room


class Sample(NamedTuple):
    """All the rows as they came, until there are too many."""

    examples: TableExamples
    total: float  # the weight of all the rows that were offered
    offered: int
    hashes: Array | None = None
    bounds: dict[Label, int] = {}  # noqa: RUF012 (it is never changed)

    @classmethod
    def of(cls, batches: Iterable[TableExamples], n_jobs: int | None) -> "Sample | None":
        parts: list[Sample] = []
        for batch in batches:
            for piece in batch.pieces():
                parts.append(cls(piece, float(piece.weights.sum()), len(piece.labels)))
                if sum(len(part.examples.labels) for part in parts) > 2 * _size(batch.inputs):
                    parts = [cls.merge(parts, n_jobs)]
        return cls.merge(parts, n_jobs) if parts else None

    @classmethod
    def merge(cls, parts: Sequence["Sample"], n_jobs: int | None) -> "Sample":
        parts = _alike(parts)
        total, offered = sum(part.total for part in parts), sum(part.offered for part in parts)
        if offered <= (size := _size(parts[0].examples.inputs)):
            return cls(TableExamples.join([part.examples for part in parts]), total, offered)
        classes = union(*(part.examples.classes for part in parts))
        bounds = np.array(
            [min(part.bounds.get(label, _ALL) for part in parts) for label in classes], np.uint64
        )
        each = [part.examples.under(classes) for part in parts]
        hashes = np.concatenate(
            [
                hash_table(part.examples.inputs, n_jobs) if part.hashes is None else part.hashes
                for part in parts
            ]
        )
        labels = np.concatenate([part.labels for part in each])
        weights = np.concatenate([part.weights for part in each])
        rows, weights, bounds = pick(hashes, labels, weights, bounds, size)
        # Cells are gathered only for the rows that stay.
        places, start, kept = np.argsort(rows), 0, []
        for part in each:
            low, high = rows[places].searchsorted([start, start + len(part.labels)])
            kept.append(part.select(rows[places[low:high]] - start))
            start += len(part.labels)
        examples = TableExamples.join(kept).select(np.argsort(places))._replace(weights=weights)
        return cls(
            examples, total, offered, hashes[rows], dict(zip(classes, bounds.tolist(), strict=True))
        )

    @property
    def is_whole(self) -> bool:
        return self.hashes is None

    def extent(self) -> Extent:
        if self.is_whole:
            return Extent()
        copies = self.offered / (1 / self.chances())[self.examples.labels].sum()
        return Extent(self.offered, copies if copies > _SURELY_COPIED else 1.0)

    def chances(self) -> Array:
        """By class: the chance that a row had of being picked."""
        return np.array([self.bounds.get(label, _ALL) / _ALL for label in self.examples.classes])


def _alike(parts: Sequence[Sample]) -> list[Sample]:
    """With the same columns: the first part's, or for records, those of all."""
    tables = [part.examples.inputs for part in parts]
    names, is_named = tables[0].names, tables[0].is_named
    if tables[0].is_sparse:
        names = tuple(dict.fromkeys(name for table in tables for name in table.names))
    matched = (table.matched(names, range(len(names)), is_named) for table in tables)
    return [
        part._replace(examples=part.examples._replace(inputs=table))
        for part, table in zip(parts, matched, strict=True)
    ]


def _size(table: Table) -> int:
    return min(_MOST_ROWS, _MOST_CELLS // max(1, len(table.names)))


def hash_table(table: Table, n_jobs: int | None) -> Array:
    """Equal for rows with equal cells, whether numbers came as such or as strings."""
    places = range(len(table.names))
    factors = _factors(len(places))

    def add_up(some: range) -> Array:
        total = np.zeros(len(table), np.uint64)
        for place in some:
            total += _hash_cells(table.cells(place)) * factors[place]
        return total

    return _mixed(np.sum(parallel_map(add_up, [places[at::4] for at in range(4)], n_jobs), axis=0))


def hash_encoded(rows: Encoded) -> Array:
    """Equal for rows that the model cannot tell apart."""
    numbers = np.nan_to_num(rows.numbers * (1 << 10)).astype(np.int64)
    parts = [*rows.slots, *rows.rare, *numbers, *(_hash_strings(text) for text in rows.texts)]
    total = np.zeros(rows.size, np.uint64)
    for part, factor in zip(parts, _factors(len(parts)), strict=True):
        total += part.astype(np.uint64) * factor
    return _mixed(total)


def _hash_cells(cells: Cells) -> Array:
    values = cells.floats() + 0.0  # which copies them, and makes one of the two zeros
    hashes = values.view(np.uint64)
    if len(odd := np.flatnonzero(np.isnan(values))):
        rest = cells if len(odd) == len(values) else cells.take(odd)
        hashes[odd] = 1 if isinstance(rest, Typed) else _hash_strings(rest.coded())
    return hashes ^ hashes >> 32


def _hash_strings(cells: Coded) -> Array:
    """Unlike Python's own hash, it is the same in every process."""
    hashes = [len(value) << 32 | crc32(value.encode(errors="replace")) for value in cells.values]
    return cells.spread(hashes, 1, np.uint64)


def _factors(size: int) -> Array:
    return _mixed(np.arange(size, dtype=np.uint64)) | 1


def _mixed(hashes: Array) -> Array:
    mix = token_key  # it takes whole arrays too
    return np.minimum(mix(mix(hashes + START)), _ALL - 1)  # type: ignore[arg-type]
