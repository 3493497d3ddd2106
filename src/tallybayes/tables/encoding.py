"""From a table's cells to the arrays that members count and score."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.threads import parallel_map
from tallybayes.tables import bins
from tallybayes.tables.columns import (
    CHILD_BINS,
    FINE_BINS,
    FINEST_BINS,
    PARENT_BINS,
    SKIP,
    Categories,
    Column,
    Numbers,
    View,
)
from tallybayes.tables.data.cells import Coded, Rows
from tallybayes.tables.data.kinds import IGNORE, TEXT
from tallybayes.tables.data.table import Table
from tallybayes.tables.settings import Settings
from tallybayes.tables.vocabulary import Vocabulary, vocabulary_of

Strays: TypeAlias = dict[str, set[str]]  # words among numbers, by column

# Standardised numbers are clipped and rounded, so that sums of their products are exact.
_MOST_DEVIATIONS = 8
_STEPS_PER_DEVIATION = 256
_CELLS_FOR_THREADS = 10_000


class Encoded(NamedTuple):
    """Rows as a model reads them. Each array runs by column or view, and then by row."""

    slots: Array
    numbers: Array  # NaN for a gap; standardised for the blend
    rare: Array  # for each column of categories, the place among its rare ones, or SKIP
    texts: list[Coded]
    vocabularies: Sequence[Vocabulary]

    @property
    def size(self) -> int:
        return self.slots.shape[1]

    def select(self, rows: Rows) -> "Encoded":
        slots, numbers, rare = (
            array[:, rows].copy() if isinstance(rows, slice) else array.take(rows, axis=1)
            for array in (self.slots, self.numbers, self.rare)
        )
        texts = [part.take(rows) for part in self.texts]
        return Encoded(slots, numbers, rare, texts, self.vocabularies)


class Roles(NamedTuple):
    """Which view of a column serves each purpose."""

    parent: int
    child: int
    fine: int
    finest: int


class Encoder:
    """Columns are numbered among those that are in use."""

    def __init__(self, settings: Settings, columns: Sequence[Column], is_named: bool) -> None:
        self._settings, self._is_named = settings, is_named
        self._names = [column.name for column in columns]
        self._used = [place for place, column in enumerate(columns) if column.kind != IGNORE]
        self.columns = [columns[place] for place in self._used]
        numbered = list(enumerate(self.columns))
        self.numbers = {at: column for at, column in numbered if isinstance(column, Numbers)}
        self.categories = {at: column for at, column in numbered if isinstance(column, Categories)}
        self.texts = [at for at, column in numbered if column.kind == TEXT]
        self.keeps_numbers = settings.is_blend or settings.numeric == "gaussian"
        self.views: list[View] = []
        self.owners: list[int] = []  # the column of each view
        self.roles: dict[int, Roles] = {}
        for at, column in numbered:
            views, roles = self._views_of(column)
            if views:
                self.roles[at] = Roles(*(len(self.views) + role for role in roles))
                self.views += views
                self.owners += [at] * len(views)

    def _views_of(self, column: Column) -> tuple[list[View], tuple[int, ...]]:
        settings, only = self._settings, (0, 0, 0, 0)
        if isinstance(column, Categories):
            if settings.is_naive or column.has_rare:
                return [column.view()], only
            return [column.view(rare_slot=False), column.view()], (0, 1, 1, 1)
        if not isinstance(column, Numbers) or settings.numeric == "gaussian":
            return [], ()
        if settings.is_naive:
            is_grid = settings.numeric == "kernel"
            size = len(column.masses) if is_grid else CHILD_BINS
            return [column.view(size, gap_slot=not is_grid)], only
        parent = column.view(PARENT_BINS, gap_slot=column.has_gaps)
        fine = column.view(FINE_BINS, spread=True)
        if not settings.is_blend:
            return [parent, fine], (0, 1, 1, 1)
        child = column.view(CHILD_BINS, spread=True)
        return [parent, child, fine, column.view(FINEST_BINS)], (0, 1, 2, 3)

    def matched(self, table: Table) -> Table:
        """Only the columns in use, in their order."""
        return table.matched(self._names, self._used, self._is_named)

    def encode(
        self,
        table: Table,
        known: Sequence[Vocabulary] | None,
        n_jobs: int | None,
        strays: Strays | None = None,
    ) -> Encoded:
        """Encode a `matched` table. Without ``known`` vocabularies, it gets its own.

        A new word among numbers is an error, unless there are ``strays`` to add it to.
        """
        size, own = len(table), {}
        slots = np.empty((len(self.views), size), np.int16)
        numbers = np.empty((len(self.numbers) * self.keeps_numbers, size))
        rare = np.empty((len(self.categories), size), np.int32)
        bins.find_bins.expect(size * len(self.numbers))

        def encode_column(at: int) -> None:
            cells, rank = table.cells(at), self._ranks[at]
            if at in self.numbers:
                column = self.numbers[at]
                words = None if strays is None else strays.setdefault(column.name, set())
                values = column.read(cells, table, words)
                if self.keeps_numbers:
                    is_blend = self._settings.is_blend
                    numbers[rank] = _standardised(values, column) if is_blend else values
                if at in self.roles:
                    self._fill(slots, at, column.bins_of(values))
                return
            common, cells = self.categories[at].common, cells.coded()
            own[at] = known[rank] if known is not None else vocabulary_of(cells, common)
            places = own[at].places_of(cells)
            np.maximum(places - len(common), SKIP, out=rare[rank])
            self._fill(slots, at, np.minimum(places, len(common)))
            if places.min(initial=0) == SKIP:
                slots[self.roles[at].parent : self.roles[at].finest + 1, places == SKIP] = SKIP

        threads = n_jobs if size >= _CELLS_FOR_THREADS else 1
        parallel_map(encode_column, list(self._ranks), threads)
        texts = [table.cells(at).coded() for at in self.texts]
        return Encoded(slots, numbers, rare, texts, [own[at] for at in self.categories])

    def revealed(self, row: Encoded, is_shown: Array) -> Encoded:
        """Copies of one row, with only the cells that ``is_shown[column, copy]`` allows."""
        numbers = list(self.numbers) if self.keeps_numbers else []
        return Encoded(
            np.where(is_shown[self.owners], row.slots, SKIP),
            np.where(is_shown[numbers], row.numbers, np.nan),
            np.where(is_shown[list(self.categories)], row.rare, SKIP),
            [
                Coded(text.values, np.where(is_shown[at], text.codes, SKIP))
                for at, text in zip(self.texts, row.texts, strict=True)
            ],
            row.vocabularies,
        )

    @cached_property
    def _ranks(self) -> dict[int, int]:
        """Each column's place among those of its kind."""
        return {
            at: rank for kind in (self.numbers, self.categories) for rank, at in enumerate(kind)
        }

    def _fill(self, slots: Array, at: int, finest: Array) -> None:
        finest = finest.astype(np.intp)
        for view in range(self.roles[at].parent, self.roles[at].finest + 1):
            self.views[view].slots.take(finest, out=slots[view], mode="wrap")


def _standardised(values: Array, column: Numbers) -> Array:
    if not column.scale:
        return np.full(len(values), np.nan)
    with np.errstate(over="ignore"):
        steps = (values / column.scale - column.centre / column.scale) * _STEPS_PER_DEVIATION
    most = _MOST_DEVIATIONS * _STEPS_PER_DEVIATION
    return np.rint(steps.clip(-most, most, out=steps), out=steps) / _STEPS_PER_DEVIATION
