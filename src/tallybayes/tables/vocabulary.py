"""A column's categories, and finding a cell among them however it is spelled."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.columns import plain_name
from tallybayes.tables.columns import (
    SKIP,
    spelling_of,
)
from tallybayes.tables.data.cells import Coded
from tallybayes.tables.data.notation import BOOLEANS

_MIDNIGHT = re.compile(r"[ t]00:00(:00(\.0+)?)?$")


class Vocabulary:
    """The categories of one column: first its common ones, and then the rare."""

    def __init__(self, common: Sequence[str], rare: Sequence[str]) -> None:
        self.rare = rare
        self._places = {value: place for place, value in enumerate((*common, *rare))}

    def places_of(self, cells: Coded) -> Array:
        """`SKIP` for a category that it lacks, however that is spelled."""
        get = self._places.get
        found = [get(value) for value in cells.values]
        if None in found:
            found = [
                self._loosely.get(_loose(value), SKIP) if place is None else place
                for place, value in zip(found, cells.values, strict=True)
            ]
        return cells.spread(found, get("", SKIP), np.int32)

    @cached_property
    def _loosely(self) -> dict[str, int]:
        places: dict[str, int] = {}
        for value, place in self._places.items():
            loose = _loose(value)
            places[loose] = SKIP if loose in places else place
        return places


def vocabulary_of(cells: Coded, common: Sequence[str]) -> Vocabulary:
    """Whatever else the cells hold is rare. A gap is the category ""."""
    values = set(cells.values)
    if (cells.codes < 0).any():
        values.add("")
    rare = values.difference(common)
    if rare and common:  # another spelling of a common value is that value
        spellings = Counter(map(spelling_of, common))
        rare = {value for value in rare if spellings[spelling_of(value)] != 1}
    return Vocabulary(common, sorted(rare))


def _loose(value: str) -> str:
    """Without what differs when a value has passed through another type."""
    value = _MIDNIGHT.sub("", plain_name(value)).removesuffix(".0")
    if value.isdigit():
        return value.lstrip("0") or "0"
    return BOOLEANS.get(value, value)
