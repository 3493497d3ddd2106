"""The parameters of the five models, checked once.

Some messages are worded as scikit-learn's are, since programs match on them.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.parameters import amount, flag

_LEAST_ALPHA = 1e-10


@dataclass(frozen=True)
class MatrixSpec:
    """Each model reads only its own parameters."""

    alpha: float | list[float] = 1.0
    force_alpha: bool = True
    fit_prior: bool = True
    class_prior: list[float] | None = None
    binarize: float | None = 0.0
    norm: bool = False
    min_categories: int | list[int] | None = None
    priors: list[float] | None = None
    var_smoothing: float = 1e-9

    @classmethod
    def checked(cls, **given: Any) -> "MatrixSpec":
        spec = cls(**{name: _READERS[name](name, value) for name, value in given.items()})
        if spec.priors is not None and not math.isclose(sum(spec.priors), 1, rel_tol=1e-5):
            raise Error("The sum of the priors should be 1")
        return spec

    def parameters(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value != field.default}

    def check_suits(self, classes: int, features: int) -> None:
        for prior in (self.class_prior, self.priors):
            if prior is not None and len(prior) != classes:
                raise Error(f"Number of priors must match number of classes, which is {classes}")
        if isinstance(self.alpha, list) and len(self.alpha) != features:
            raise Error(f"alpha must be one number, or one for each of the {features} features")
        if isinstance(self.min_categories, list) and len(self.min_categories) != features:
            raise Error(f"'min_categories' should have shape ({features},)")

    def warn_if_alpha_is_raised(self) -> None:
        if not self.force_alpha and np.min(self.alpha) < _LEAST_ALPHA:
            warnings.warn(
                "alpha too small will result in numeric errors, setting alpha = "
                f"{_LEAST_ALPHA:.1e}; force_alpha=True keeps it as it is",
                stacklevel=4,
            )

    @property
    def pseudocounts(self) -> Array:
        return np.maximum(self.alpha, 0.0 if self.force_alpha else _LEAST_ALPHA)

    def log_prior(self, class_weights: Array) -> Array:
        weights = class_weights if self.fit_prior else np.ones(len(class_weights))
        with np.errstate(divide="ignore"):
            if (given := self.class_prior or self.priors) is not None:
                return np.log(given)
            # A difference of logs rounds as scikit-learn's does, so exact ties break alike.
            return np.log(weights) - np.log(weights.sum() or 1)


def _numbers(name: str, value: Any) -> Array:
    try:
        numbers = np.asarray(value)
    except ValueError:
        numbers = np.array(None)
    if numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise Error(f"{name} must hold finite numbers")
    return numbers


def _alpha(name: str, value: Any) -> float | list[float]:
    if isinstance(value, Real):
        return amount(name, value)
    if (numbers := _numbers(name, value)).ndim > 1 or (numbers < 0).any():
        raise Error("All values in alpha must be greater than 0, or 0 itself, in a flat list")
    return numbers.astype(np.float64).tolist()


def _prior(name: str, value: Any) -> list[float]:
    if (numbers := _numbers(name, value)).ndim != 1 or (numbers < 0).any() or not numbers.any():
        raise Error(f"Priors must be non-negative, and not all 0: check the list {name}")
    return numbers.astype(np.float64).tolist()


def _sizes(name: str, value: Any) -> int | list[int]:
    if (numbers := _numbers(name, value)).ndim > 1:
        raise Error(f"{name!r} should have shape (n_features,), not {numbers.shape}")
    if numbers.dtype.kind == "f" or (numbers < (0 if numbers.ndim else 1)).any():
        raise Error(f"{name} must hold whole numbers from 1 up")
    return numbers.tolist()


def _optional(read: Callable[[str, Any], Any]) -> Callable[[str, Any], Any]:
    return lambda name, value: None if value is None else read(name, value)


_READERS: dict[str, Callable[[str, Any], Any]] = {
    "alpha": _alpha,
    "force_alpha": flag,
    "fit_prior": flag,
    "class_prior": _optional(_prior),
    "binarize": _optional(amount),
    "norm": flag,
    "min_categories": _optional(_sizes),
    "priors": _optional(_prior),
    "var_smoothing": amount,
}
