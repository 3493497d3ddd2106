"""What a model has frozen about each of its columns, and how it reads their cells.

A column has one or more *views*: ways to sort its cells into a few slots, which never change.
"""

import math
import unicodedata
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.tables import bins
from tallybayes.tables.data import notation
from tallybayes.tables.data.cells import Cells, Coded, Typed
from tallybayes.tables.data.kinds import CATEGORY, DATE, NUMBER, Reading
from tallybayes.tables.data.table import Table
from tallybayes.tables.settings import Settings

SKIP = -1  # in place of a slot: the cell says nothing

# A parent has few bins, since they multiply. Column terms use the two finest.
PARENT_BINS, CHILD_BINS, FINE_BINS, FINEST_BINS = 5, 16, 64, 256
# The commonest categories have slots of their own. The rest, and any new ones, share one.
COMMON_CATEGORIES = 32
_SPELLINGS, _SLIP = 4, 0.1
_GRID_BINS = 512
_MOST_STRAYS = 1_000
# The mean and deviation leave out this much at each end, so that no outlier sets the scale.
_TAIL = 0.001


class View(NamedTuple):
    slots: Array  # for each finest bin and last for a gap; or for each category
    size: int
    ordered: int  # so many of the first slots are neighbours, among which counts are spread


@dataclass(frozen=True)
class Plain:
    """A column of text, or one that is ignored."""

    name: str
    kind: str


@dataclass(frozen=True)
class Numbers:
    """A column of numbers or dates."""

    name: str
    kind: str
    notation: str
    words: tuple[str, ...]
    cuts: tuple[float, ...] = ()  # between its finest bins
    masses: tuple[float, ...] = ()  # what these weighed at the first fit
    has_gaps: bool = False
    centre: float = 0.0
    scale: float = 0.0

    def read(self, cells: Cells, table: Table | None, strays: set[str] | None = None) -> Array:
        """NaN for a missing cell. ``table`` is where the cells are from, if that could matter."""
        values = cells.floats()
        if isinstance(cells, Typed):
            if cells.is_date != (self.kind == DATE) and not np.isnan(values).all():
                raise Error(f"the column {self.name!r} should hold {self.kind}s")
            return values
        if self.notation == notation.POINT:
            if not len(odd := np.flatnonzero(np.isnan(values))):
                return values
            written = cells.take(odd).coded()
            if not any("," in cell for cell in written.values):
                values = values.copy()
                values[odd] = self._read_written(written, odd, table, strays)
                return values
        return self._read_written(cells.coded(), np.arange(len(cells)), table, strays)

    def _read_written(
        self, cells: Coded, rows: Array, table: Table | None, strays: set[str] | None
    ) -> Array:
        # A file has one notation of its own. Other rows must not depend on their company.
        is_file = table is not None and table.is_file
        chosen = notation.choose(cells.values, self.notation) if is_file else self.notation
        values = [notation.read_either(cell, chosen) for cell in cells.values]
        for code, (cell, value) in enumerate(zip(cells.values, values, strict=True)):
            if not math.isnan(value) or notation.is_mark(cell) or cell in self._words:
                continue
            if self.kind == NUMBER and cell.lower() in notation.BOOLEANS:
                values[code] = float(notation.BOOLEANS[cell.lower()])
            elif strays is not None and (len(strays) < _MOST_STRAYS or cell in strays):
                strays.add(cell)
            else:
                row = int(rows[(cells.codes == code).argmax()])
                place = f"row {row}" if table is None else table.place(row)
                raise Error(f"{place}: {cell[:40]!r} in {self.name!r} is not a {self.kind}")
        return cells.spread(values, np.nan, np.float64)

    def bins_of(self, values: Array) -> Array:
        found = np.empty(len(values), np.int16)
        bins.find_bins(values, self._cuts, len(self.cuts).bit_length(), len(self.cuts) + 1, found)
        return found

    def view(self, size: int, *, spread: bool = False, gap_slot: bool = True) -> View:
        after = bins.boundaries(self._masses, size)
        slots = after.searchsorted(np.arange(len(self.masses) + 1)).astype(np.int16)
        slots[-1] = len(after) + 1 if gap_slot else SKIP
        return View(slots, len(after) + 1 + gap_slot, (len(after) + 1) * spread)

    def pooled(self, counts: Array) -> tuple[list[str], Array]:
        """Counts by finest bin, in fewer bins of about equal weight, and the names of those."""
        masses = counts.sum(axis=1)
        view = replace(self, masses=tuple(masses.tolist())).view(CHILD_BINS, gap_slot=False)
        starts = run_offsets(view.slots[:-1])[:-1]
        return self.slot_names(view), np.add.reduceat(counts, starts)

    def slot_names(self, view: View) -> list[str]:
        places = np.flatnonzero(np.diff(view.slots[:-1]))
        cuts = [notation.show(self.cuts[place], self.notation) for place in places]
        names = [f"{low} to {high}" for low, high in pairwise(cuts)]
        names = [f"≤ {cuts[0]}", *names, f"> {cuts[-1]}"] if cuts else ["any"]
        return [*names, ""][: view.size]

    @cached_property
    def _cuts(self) -> Array:
        return bins.padded(self.cuts)

    @cached_property
    def _masses(self) -> Array:
        return np.array(self.masses, np.float64)

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self.words)


@dataclass(frozen=True)
class Categories:
    """A column of categories. A gap is the category ``""``."""

    name: str
    kind: str
    common: tuple[str, ...] = ()
    has_rare: bool = False  # at the first fit

    def view(self, *, rare_slot: bool = True) -> View:
        slots = np.arange(len(self.common) + 1, dtype=np.int16)
        slots[-1] = len(self.common) if rare_slot else SKIP
        return View(slots, len(self.common) + rare_slot, 0)


Column: TypeAlias = Plain | Numbers | Categories


def spelling_of(value: str) -> str:
    """Without letter case or Unicode form, except in a short code such as a genotype."""
    return plain_name(value) if len(value) > 2 else unicodedata.normalize("NFKC", value)


def freeze(name: str, reading: Reading, cells: Cells, weights: Array, settings: Settings) -> Column:
    """What a naive model freezes does not depend on its rows, unless it has bins."""
    if reading.kind in (NUMBER, DATE):
        column = Numbers(name, *reading[:3])
        if settings.numeric == "gaussian":
            return column
        return _with_bins(column, column.read(cells, None), weights, settings.numeric == "kernel")
    if reading.kind != CATEGORY:
        return Plain(name, reading.kind)
    if settings.is_naive:
        return Categories(name, CATEGORY)
    coded = cells.coded()
    masses = np.bincount(coded.codes + 1, weights, len(coded.values) + 1).tolist()
    seen = sorted((-mass, value) for mass, value in zip(masses, ["", *coded.values], strict=True))
    heaviest: dict[str, float] = {}
    values = [  # a spelling that is far less common than another is taken for a slip
        value
        for mass, value in seen[: _SPELLINGS * COMMON_CATEGORIES]
        if mass < _SLIP * heaviest.setdefault(spelling_of(value), mass)
    ]
    common = tuple(sorted(values[:COMMON_CATEGORIES]))
    return Categories(
        name,
        CATEGORY,
        common,
        len(values) > len(common) or len(seen) > _SPELLINGS * COMMON_CATEGORIES,
    )


def _with_bins(column: Numbers, cells: Array, weights: Array, is_grid: bool) -> Numbers:
    is_finite = np.isfinite(cells)
    if weights.min() == weights.max():  # which spares the slower kind of sort
        values, counts = np.unique(cells[is_finite], return_counts=True)
        masses = counts * weights[0]
    else:
        values, places = np.unique(cells[is_finite], return_inverse=True)
        masses = np.bincount(places, weights[is_finite])
    cuts, bin_masses = bins.equal_frequency(values, masses, FINEST_BINS)
    centre, scale = _centre_and_scale(values, masses)
    if is_grid and scale:
        # A density is wanted between the values too, and beyond them.
        cuts = np.union1d(cuts, centre + scale * np.linspace(-8, 8, _GRID_BINS))
        bin_masses = np.ones(len(cuts) + 1)
    return replace(
        column,
        cuts=tuple(cuts.tolist()),
        masses=tuple(bin_masses.tolist()),
        has_gaps=bool(np.isnan(cells).any()),
        centre=centre,
        scale=scale,
    )


def _centre_and_scale(values: Array, masses: Array) -> tuple[float, float]:
    if len(values) < 2:
        return 0.0, 0.0
    below = np.cumsum(masses)
    low, high = below.searchsorted([below[-1] * _TAIL, below[-1] * (1 - _TAIL)])
    if len(values) > FINE_BINS:  # in a small table, the tail is less than one row
        low, high = max(low, 1), min(high, len(values) - 2)
    if low < high:
        values = values.clip(values[low], values[high])
    unit = np.abs(values[[0, -1]]).max()  # so that no square overflows
    values, shares = values / unit, masses / below[-1]
    centre = (values * shares).sum()
    return float(centre * unit), float(np.sqrt((np.square(values - centre) * shares).sum()) * unit)
