"""Leaving rows out."""

from typing import NamedTuple

from tallybayes.core.arrays import Array


class Own(NamedTuple):
    """What training rows added to the counts. A member given this scores them without it."""

    labels: Array
    weights: Array
