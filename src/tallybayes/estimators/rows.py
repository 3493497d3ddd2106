"""Whatever holds a user's table and its labels, as batches."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.estimators.inputs import as_list
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.data.table import Table

_ROWS_AT_ONCE = 20_000


def as_table_batches(X: Any, y: Any, weights: Any) -> Iterator[TableExamples]:
    """``X`` may be an iterator of rows or of tables, and ``y`` the name of one of its columns."""
    if not isinstance(X, Iterator):
        table, labels = _split(Table.of(X), y)
        weights = None if weights is None else as_list(weights, "sample_weight")
        yield TableExamples.of(table, as_list(labels, "labels"), weights)
        return
    streams = {"labels": None if isinstance(y, str) else _items(y, "labels")}
    streams["sample weights"] = None if weights is None else _items(weights, "sample_weight")
    done = 0
    for table in _tables(X):
        labels, own = (stream and list(islice(stream, len(table))) for stream in streams.values())
        table, labels = _split(
            replace(table, place=partial(_row, done)), y if labels is None else labels
        )
        done += len(table)
        yield TableExamples.of(table, labels, own)
    for name, stream in streams.items():
        if stream and list(islice(stream, 1)):
            raise Error(f"there are more {name} than the {done:,} rows")


@contextmanager
def replayable(batches: Iterable[TableExamples]) -> Iterator[Callable[[], Iterator[TableExamples]]]:
    """Batches that come only once are kept in a temporary file, to be read again."""
    rest, kept = iter(batches), 0

    def read() -> Iterator[TableExamples]:
        nonlocal kept
        spool.seek(0)
        for _ in range(kept):
            yield pickle.load(spool)
        for batch in rest:
            pickle.dump(batch, spool, pickle.HIGHEST_PROTOCOL)
            kept += 1
            yield batch

    with tempfile.TemporaryFile() as spool:
        yield read


def _row(first: int, row: int) -> str:
    return f"row {first + row}"


def _split(table: Table, y: Any) -> tuple[Table, Any]:
    if not isinstance(y, str):
        return table, y
    if (place := find_name(table.names, y)) is None:
        if not len(table):
            return table, []
        raise Error(f"there is no column {y!r} to take the labels from")
    others = [other for other in range(len(table.names)) if other != place]
    return table.matched(table.names, others, True), as_list(table.columns[place], "labels")


def _tables(items: Iterator[Any]) -> Iterator[Table]:
    for first in items:
        if hasattr(first, "schema") or getattr(first, "ndim", 1) == 2:
            yield Table.of(first)
        else:
            yield Table.of([first, *islice(items, _ROWS_AT_ONCE - 1)])


def _items(values: Any, name: str) -> Iterator[Any]:
    """One for each row, whether they come singly or a table's at a time."""
    if not isinstance(values, Iterator):
        return iter(as_list(values, name))
    return chain.from_iterable(
        as_list(item, name) if isinstance(item, Sized) and not np.isscalar(item) else [item]
        for item in values
    )
