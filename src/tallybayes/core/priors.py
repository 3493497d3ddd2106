"""The class prior: a user's own, or else by the classes' sizes."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label, encode_labels
from tallybayes.core.probabilities import log_shares

Prior: TypeAlias = dict[Label, float] | list[float]  # by label, or in the order of the classes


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


def log_prior_of(sizes: Array, prior: Prior | None, classes: Classes) -> Array:
    """The user's prior if there is one, or else by size. A class without rows gets none."""
    if prior is not None:
        sizes = prior_shares(prior, classes) * (sizes > 0)
        if not sizes.any():
            raise Error("class_prior is 0 for every class that has been learned")
    return log_shares(sizes)
