"""Class labels and sample weights, checked once on the way in."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_CLASSES, MAX_DOCUMENTS

Label: TypeAlias = Any  # a string, an integer, a float or a boolean; one type in a model
Classes: TypeAlias = tuple[Label, ...]  # sorted

_KINDS: dict[type, tuple[type, ...]] = {
    bool: (bool, np.bool_),
    int: (int, np.integer),
    float: (float, np.floating),
    str: (str,),
}


def encode_labels(labels: Sequence[Label]) -> tuple[Classes, Array]:
    """The classes that occur, and each label's place among them."""
    if are_small_integers(labels):
        found, numbers = encode_small_integers(np.asarray(labels))
        return tuple(found.tolist()), numbers
    _check_types(labels)
    distinct = set(labels)
    if any(label != label for label in distinct):
        raise Error("a label is missing (NaN)")
    classes = _sorted([item.item() if isinstance(item, np.generic) else item for item in distinct])
    return classes, places(labels, classes).astype(np.uint16)


def are_small_integers(labels: Any) -> bool:
    """Whether they are an array that can be encoded by counting, with no look at each label."""
    if type(labels) is not np.ndarray or labels.dtype.kind not in "iu" or labels.ndim != 1:
        return False
    return bool(len(labels) and labels.min() >= 0 and labels.max() < MAX_CLASSES)


def encode_small_integers(labels: Array) -> tuple[Array, Array]:
    is_seen = np.bincount(labels.astype(np.intp, copy=False)) > 0
    numbers = (is_seen.cumsum() - 1).astype(np.uint16)
    classes = np.flatnonzero(is_seen).astype(labels.dtype)
    return classes, labels.astype(np.uint16) if is_seen.all() else numbers.take(labels)


def union(*groups: Classes) -> Classes:
    labels = [label for group in groups for label in group]
    _check_types(labels)
    return _sorted(list(set(labels)))


def places(labels: Sequence[Label], classes: Classes) -> Array:
    """Each label's number among ``classes``."""
    numbers = {label: number for number, label in enumerate(classes)}
    try:
        return np.fromiter(map(numbers.__getitem__, labels), np.int64, len(labels))
    except KeyError as error:
        raise Error(f"the model has no class {error.args[0]!r}") from None
    except TypeError:
        raise Error("a label must be a string, a number or a boolean") from None


def as_array(classes: Classes) -> Array:
    """Strings stay Python objects, so that labels come back just as they were given."""
    is_plain = all(type(label) in (bool, float) or _fits_int64(label) for label in classes)
    return np.array(classes, dtype=None if is_plain else object)


def check_weights(weights: Any, rows: int) -> Array:
    """Sample weights as floats; all ones for ``None``."""
    if weights is None:
        return np.ones(rows)
    checked = read_weights(weights, rows)
    check_total_weight(float(checked.sum()))
    return checked


def read_weights(weights: Any, rows: int) -> Array:
    try:
        checked = np.require(weights, np.float64, ("ALIGNED", "ENSUREARRAY"))
    except (TypeError, ValueError):
        raise Error("sample_weight must hold numbers") from None
    if checked.shape != (rows,):
        raise Error(f"there are {rows:,} rows but {checked.size:,} sample weights")
    if not (checked >= 0).all():
        raise Error("a sample weight is negative or NaN")
    return checked


def check_total_weight(total: float) -> None:
    if total > MAX_DOCUMENTS:
        raise Error(f"the rows weigh {total:.3g} in all, over the limit of {MAX_DOCUMENTS:,}")


def _fits_int64(label: Label) -> bool:
    return type(label) is int and -(1 << 63) <= label < 1 << 63


def _sorted(labels: list[Label]) -> Classes:
    if len(labels) > MAX_CLASSES:
        raise Error(f"there are {len(labels):,} different labels; the limit is {MAX_CLASSES:,}")
    return tuple(sorted(labels))


def _check_types(labels: Sequence[Label]) -> None:
    """Refuse a mix, in which 1, 1.0 and True would merge, and 1 and "1" would not."""
    examples: dict[type, Label] = {}
    for given in set(map(type, labels)):
        example = next(label for label in labels if type(label) is given)
        kind = next((kind for kind, types in _KINDS.items() if issubclass(given, types)), None)
        if example is None or (kind is float and example != example):
            raise Error(f"a label is missing ({example})")
        if kind is None:
            raise Error(f"labels must be strings, numbers or booleans, not {example!r}")
        examples[kind] = example
    if len(examples) > 1:
        mixed = " and ".join(sorted(map(repr, examples.values())))
        raise Error(f"labels must all be of one type, but there are {mixed}")
