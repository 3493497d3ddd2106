"""Checking the parameters that a user gave."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from tallybayes.core.errors import Error


def choice(name: str, value: Any, options: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise Error(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return str(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise Error(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole_number(name: str, value: Any, most: int = 10**12) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise Error(f"{name} must be a whole number from 1 to {most:,}, not {value!r}")
    return int(value)


def amount(name: str, value: Any) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise Error(f"{name} must be a number from 0 up, not {value!r}")
    return float(value)


def count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise Error(f"{name} must be a whole number from 0 up, not {value!r}")
    return int(value)
