"""Choosing a class when mistakes differ in cost, or declining to choose."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, places

UNSURE = -1


def decide(probabilities: Array, classes: Classes, costs: Any, min_confidence: Any) -> Array:
    """The class with the least expected cost, or `UNSURE` where no class is likely enough."""
    choices: Array
    if costs is None:
        choices = probabilities.argmax(axis=1)
    else:
        choices = (probabilities @ _cost_matrix(costs, classes)).argmin(axis=1)
    if min_confidence is not None:
        if not isinstance(min_confidence, Real) or min_confidence < 0 or not min_confidence <= 1:
            raise Error(f"min_confidence must be between 0 and 1, not {min_confidence!r}")
        choices[probabilities.max(axis=1) < min_confidence] = UNSURE
    return choices


def labels_of(choices: Array, classes: Classes) -> Array:
    """The label of each choice, or ``None`` for `UNSURE`."""
    return np.array([*classes, None], object).take(choices)


def _cost_matrix(costs: Any, classes: Classes) -> Array:
    """Read ``costs[true][predicted]``. Where a mapping is silent, a mistake costs 1."""
    size = len(classes)
    matrix: Array
    if hasattr(costs, "iloc") and costs.ndim == 2 and {*costs.index} <= {*classes}:  # by label
        costs = costs.to_dict("index")
    try:
        if isinstance(costs, Mapping):
            matrix = 1 - np.eye(size)
            for true, row in zip(places(list(costs), classes), costs.values(), strict=True):
                matrix[true, places(list(row), classes)] = list(row.values())
        else:
            matrix = np.array(costs, np.float64)
    except Error as error:
        raise Error(f"costs: {error}") from None
    except (AttributeError, OverflowError, TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (size, size) or not np.isfinite(matrix).all():
        raise Error(f"costs[true][predicted] must be finite numbers for the {size} classes")
    return matrix
