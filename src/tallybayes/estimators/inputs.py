"""Whatever holds a user's texts and labels, as lists and batches."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any

import numpy as np

from tallybayes.core.errors import Error
from tallybayes.core.labels import are_small_integers
from tallybayes.text.examples import BATCH_CHARACTERS, ROW_CHARACTERS, Examples

_ROWS_AT_ONCE = 256


def as_list(values: Any, name: str) -> list[Any]:
    """Read a list, an array, a series, a frame of one column or any other iterable."""
    if type(values) is list:
        return values
    shape = getattr(values, "shape", None)
    if shape is not None and len(shape) != 1:
        if len(shape) != 2 or shape[1] != 1:
            raise Error(f"{name} must be a single column, not of shape {tuple(shape)}")
        values = np.asarray(values).ravel()
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    if hasattr(values, "__array__"):
        return as_list(np.asarray(values), name)
    return list(_iterate(values, name))


def as_labels(values: Any) -> Any:
    return values if are_small_integers(values) else as_list(values, "labels")


def as_texts(texts: Any, first_row: int = 0) -> list[str]:
    """A missing text is an empty one, which is how data frames read an empty cell."""
    rows = as_list(texts, "texts")
    if set(map(type, rows)) <= {str}:
        return rows
    return [_as_text(text, row) for row, text in enumerate(rows, first_row)]


def as_batches(texts: Any, labels: Any, weights: Any) -> Iterator[Examples]:
    """Texts that come from an iterator are never all in memory."""
    if isinstance(texts, Sized):
        weights = None if weights is None else as_list(weights, "sample_weight")
        yield Examples.of(as_texts(texts), as_labels(labels), weights)
        return
    columns = {"labels": labels} | ({} if weights is None else {"sample_weight": weights})
    streams = {
        name: iter(as_list(values, name)) if isinstance(values, Sized) else _iterate(values, name)
        for name, values in columns.items()
    }
    for batch in _in_step(_iterate(texts, "texts"), streams):
        yield Examples.of(*batch)


def _in_step(texts: Iterator[Any], streams: dict[str, Iterator[Any]]) -> Iterator[list[list[Any]]]:
    batch: list[list[Any]] = [[] for _ in range(len(streams) + 1)]
    size = rows = 0
    while more := as_texts(list(islice(texts, _ROWS_AT_ONCE)), rows):
        batch[0] += more
        for column, (name, stream) in zip(batch[1:], streams.items(), strict=True):
            column += islice(stream, len(more))
            if missing := len(batch[0]) - len(column):
                raise Error(f"there are more texts than the {rows + len(more) - missing:,} {name}")
        rows += len(more)
        size += sum(map(len, more)) + ROW_CHARACTERS * len(more)
        if size >= BATCH_CHARACTERS // 2:
            yield batch
            batch, size = [[] for _ in batch], 0
    for name, stream in streams.items():
        if list(islice(stream, 1)):
            raise Error(f"there are more {name} than the {rows:,} texts")
    yield batch


def _iterate(values: Any, name: str) -> Iterator[Any]:
    # These can be iterated, but not row by row in a known order.
    if isinstance(values, str | bytes | Mapping | set | frozenset) or not isinstance(
        values, Iterable
    ):
        raise Error(
            f"{name} must be a list or another iterable of rows, not one {type(values).__name__}"
        )
    return iter(values)


def _as_text(text: Any, row: int) -> str:
    if isinstance(text, str):
        return text
    is_nan = isinstance(text, float) and text != text
    if text is None or is_nan or type(text).__name__ == "NAType":
        return ""
    raise Error(f"text {row} is of type {type(text).__name__}, not a string")
