"""Dask's data frames, series and bags, a partition at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.models import Inputs, Labelled, Model

if TYPE_CHECKING:
    from tallybayes.cluster.training import Job

Batches = Callable[[Any, Any, Any], Iterable[Labelled]]  # of rows, their labels and their weights


def is_collection(X: Any) -> bool:
    """A Dask array is not one: its blocks need not be whole rows, so it is read as any array."""
    return hasattr(X, "to_delayed") and hasattr(X, "map_partitions")


def _is_frame(collection: Any) -> bool:
    """Or a series, as against a bag."""
    return hasattr(collection, "_meta")


def _partition(batches: Batches, *parts: Any) -> Callable[[Any], Iterable[Labelled]]:
    X, y, weights = (list(part) if isinstance(part, Iterator) else part for part in parts)
    return partial(_read, batches, X, y, weights)


def _read(batches: Batches, X: Any, y: Any, weights: Any, _seen: Any) -> Iterator[Labelled]:
    return (batch for batch in batches(X, y, weights) if len(batch.labels))


def _partitions(batches: Batches, X: Any, y: Any, weights: Any) -> list[tuple[str, Any]]:
    import dask

    # Optimised one by one, columns of the same frame would each get their own cuts, and their own
    # order after a shuffle, so rows would meet the labels of others.
    is_in_step = _is_frame(X) and (is_collection(y) or is_collection(weights))
    rows = X.to_delayed(optimize_graph=not is_in_step)

    def beside(other: Any, name: str) -> list[Any]:
        if other is None or isinstance(other, str):
            return [other] * len(rows)
        if is_collection(other):
            parts = other.to_delayed(optimize_graph=not _is_frame(other))
            if len(parts) == len(rows):
                return parts
        raise Error(f"{name} must be a Dask collection with the same partitions as the rows")

    every = zip(rows, beside(y, "the labels"), beside(weights, "sample_weight"), strict=True)
    return [
        (f"partition {number}", dask.delayed(_partition)(batches, *parts))
        for number, parts in enumerate(every)
    ]


def job_of(batches: Batches, X: Any, y: Any, weights: Any) -> "Job":
    from tallybayes.cluster.training import Job

    return Job(_partitions(batches, X, y, weights))


def in_turn(batches: Batches, X: Any, y: Any, weights: Any) -> Iterator[Labelled]:
    """Bring the partitions here, one at a time."""
    for _, partition in _partitions(batches, X, y, weights):
        yield from partition.compute()(None)


def lazily(
    X: Any,
    model: Model,
    answer: Callable[[Model, Inputs, int], Array],
    read: Callable[[Any], Inputs],
) -> Any:
    """A collection like ``X``, with an answer for each row. A worker gets the model once."""
    import dask

    shared = dask.delayed(model, traverse=False)
    if not _is_frame(X):
        return X.map_partitions(_for_bag, shared, answer, read)
    empty = _for_frame(X._meta, model, answer, read)
    return X.map_partitions(_for_frame, shared, answer, read, meta=empty)


def _for_bag(rows: Any, model: Model, answer: Any, read: Any) -> list[Any]:
    return answer(model, read(list(rows)), 1).tolist()


def _for_frame(rows: Any, model: Model, answer: Any, read: Any) -> Any:
    import pandas as pd

    if (answers := answer(model, read(rows), 1)).ndim == 2:
        return pd.DataFrame(answers, rows.index, list(model.classes))
    return pd.Series(answers, rows.index, answers.dtype, "predicted")
