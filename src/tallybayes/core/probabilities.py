"""From scores to probabilities, and the class prior."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.kernels import kernel
from tallybayes.core.labels import Classes, Label, encode_labels

Prior: TypeAlias = dict[Label, float] | list[float]  # by label, or in the order of the classes

_PROBABILITIES_AT_ONCE = 1 << 20


@kernel(microseconds=3)
def softmax(scores: Array) -> None:
    """Turn each row of scores into probabilities, in place."""
    rows, classes = scores.shape
    for row in range(rows):
        highest, total = -math.inf, 0.0
        for label in range(classes):
            highest = max(highest, scores[row, label])
        for label in range(classes):
            scores[row, label] = math.exp(scores[row, label] - highest)
            total += scores[row, label]
        for label in range(classes):
            scores[row, label] /= total


def log_softmax(scores: Array) -> Array:
    """Log probabilities, which stay finite where the probabilities round to 0."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


def log_shares(amounts: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(amounts / amounts.sum())


def log_prior_of(sizes: Array, prior: Prior | None, classes: Classes) -> Array:
    """The user's prior if there is one, or else by size. A class without rows gets none."""
    if prior is not None:
        sizes = prior_shares(prior, classes) * (sizes > 0)
        if not sizes.any():
            raise Error("class_prior is 0 for every class that has been learned")
    return log_shares(sizes)


def in_parts(rows: int, classes: int) -> Iterator[slice]:
    """Consecutive rows at a time, so that many classes need no more memory than few."""
    step = _PROBABILITIES_AT_ONCE // max(1, classes)
    return (slice(start, start + step) for start in range(0, max(1, rows), step))


def read_prior(prior: Any) -> Prior:
    """Check a user's ``class_prior``. Its numbers need not add up to 1."""
    is_mapping = isinstance(prior, Mapping)
    try:
        shares = [float(share) for share in (prior.values() if is_mapping else prior)]
    except (TypeError, ValueError):
        shares = []
    if not (all(0 <= share < math.inf for share in shares) and any(shares)):
        raise Error("class_prior must hold numbers from 0 up, and not only zeros")
    if not is_mapping:
        return shares
    return {label: float(prior[label]) for label in encode_labels(list(prior))[0]}


def prior_shares(prior: Prior, classes: Classes) -> Array:
    if isinstance(prior, dict):
        if missing := [label for label in classes if label not in prior]:
            raise Error(f"class_prior has no entry for the class {missing[0]!r}")
        prior = [prior[label] for label in classes]
    if len(prior) != len(classes):
        raise Error(f"class_prior needs a number for each of the {len(classes)} classes")
    return np.array(prior)
