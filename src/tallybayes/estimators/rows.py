"""Whatever holds a user's table and its labels, as batches."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.estimators.inputs import as_labels, as_list
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.data.table import Table

_ROWS_AT_ONCE = 20_000


def as_table_batches(X: Any, y: Any, weights: Any) -> Iterator[TableExamples]:
    batches = as_unrounded_batches(X, y, weights)
    return batches if weights is None else map(TableExamples.rounded, batches)


def as_unrounded_batches(X: Any, y: Any, weights: Any) -> Iterator[TableExamples]:
    """``X`` may be an iterator of rows or of tables, and ``y`` the name of one of its columns."""
    if isinstance(X, Iterator):
        yield from _in_step(_tables(X), y, weights)
        return
    table, labels = _split(Table.of(X), y) if isinstance(y, str) else (Table.of(X), y)
    weights = None if weights is None else as_list(weights, "sample_weight")
    yield TableExamples.of(table, as_labels(labels), weights)


def _in_step(tables: Iterator[Table], y: Any, weights: Any) -> Iterator[TableExamples]:
    all_labels = iter(()) if isinstance(y, str) else _items(y, "labels")
    all_weights = iter(()) if weights is None else _items(weights, "sample_weight")
    done = 0
    for table in tables:
        table = replace(table, place=partial(_row, done))
        if isinstance(y, str):
            table, labels = _split(table, y)
        else:
            labels = list(islice(all_labels, len(table)))
        own_weights = None if weights is None else list(islice(all_weights, len(table)))
        done += len(table)
        yield TableExamples.of(table, labels, own_weights)
    for name, rest in (("labels", all_labels), ("sample weights", all_weights)):
        if list(islice(rest, 1)):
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


def _split(table: Table, y: str) -> tuple[Table, list[Any]]:
    """The other columns, and the cells of the one called ``y``."""
    if (place := find_name(table.names, y)) is None:
        if not len(table):
            return table, []
        raise Error(f"there is no column {y!r} to take the labels from")
    others = [other for other in range(len(table.names)) if other != place]
    return table.matched(table.names, others, True), as_list(table.columns[place], "labels")


def _tables(items: Iterator[Any]) -> Iterator[Table]:
    for first in items:
        if _is_table(first):
            yield Table.of(first)
        else:
            yield Table.of([first, *islice(items, _ROWS_AT_ONCE - 1)])


def _is_table(item: Any) -> bool:
    if isinstance(item, Mapping):  # of columns, or of one row's cells
        return bool(item) and all(map(_is_column, item.values()))
    return hasattr(item, "schema") or getattr(item, "ndim", 1) == 2


def _is_column(item: Any) -> bool:
    return isinstance(item, Sized) and not np.isscalar(item)


def _items(values: Any, name: str) -> Iterator[Any]:
    """One for each row, whether they come singly or a table's at a time."""
    if not isinstance(values, Iterator):
        return iter(as_list(values, name))
    return chain.from_iterable(
        as_list(item, name) if _is_column(item) else [item] for item in values
    )
