"""Whatever holds a user's labels and sample weights, as arrays."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from tallybayes.core import labels
from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_CLASSES
from tallybayes.naive_bayes.inputs import as_our_errors

# Sorting a sample of this many labels finds most classes, far sooner than sorting them all.
_SAMPLE = 1024


def encode(y: Any, rows: int | None = None) -> tuple[Array, Array]:
    """The sorted classes, of the type that the labels came in, and each label's place."""
    if y is None:
        raise Error("the classifier requires y to be passed, but the target y is None")
    if isinstance(y, list | tuple) and y and np.isscalar(y[0]):
        classes, places = _encode_objects(y)  # NumPy would turn 1 and "1" into one string
        if (typed := np.array(classes.tolist())).tolist() == classes.tolist():
            classes = typed
    else:
        with as_our_errors():
            values = np.asarray(y)
            classes, places = _encode_array(
                values if values.ndim == 1 else column_or_1d(values, warn=True)
            )
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise Error("Unknown label type: y is continuous, or contains NaN or infinity")
    if rows is not None and len(places) != rows:
        raise Error(f"inconsistent numbers of samples: {rows:,} rows but {len(places):,} labels")
    return classes, places


def encode_among(y: Any, rows: int, known: Array) -> Array:
    """Each label's place among classes that are already fixed."""
    classes, places = encode(y, rows)
    found, expected = classes.tolist(), known.tolist()
    if found == expected:
        return places
    if unknown := sorted(set(found) - set(expected)):
        raise Error(
            f"The target label(s) {unknown} in y do not exist in the initial classes {expected}"
        )
    return labels.places(found, tuple(expected)).astype(np.uint16)[places]


def as_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    if isinstance(sample_weight, Real):
        sample_weight = np.full(rows, sample_weight)
    weights = np.ascontiguousarray(labels.read_weights(sample_weight, rows))
    if not 0 < weights.sum() < np.inf:
        raise Error("the sample weights must be finite, and not all zero")
    return weights


def _encode_objects(values: Any) -> tuple[Array, Array]:
    classes, places = labels.encode_labels(values)
    return np.array(classes, object), places


def _encode_array(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind in "Mm":  # which `tolist` may turn into integers
        raise Error("labels must be strings, numbers or booleans, not dates")
    if values.dtype.kind not in "biufU" or not len(values):
        return _encode_objects(values.tolist())
    if labels.are_small_integers(values):
        return labels.encode_small_integers(values)
    classes = np.unique(values[:: 1 + len(values) // _SAMPLE])
    places = classes.searchsorted(values)
    if (is_missed := classes.take(places, mode="clip") != values).any():
        classes = np.union1d(classes, values[is_missed])
        places = classes.searchsorted(values)
    if len(classes) > MAX_CLASSES:
        raise Error(f"Unknown label type: y has over {MAX_CLASSES:,} different values")
    return classes, places.astype(np.uint16)
