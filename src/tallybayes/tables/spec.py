"""All that a table model freezes before it counts."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from tallybayes.core.errors import Error
from tallybayes.tables.columns import Column, Numbers
from tallybayes.tables.encoding import Encoder
from tallybayes.tables.layout import Layout
from tallybayes.tables.settings import Settings
from tallybayes.tables.structure import Structure

# The members with full covariances take the most telling numbers: at most so many, and so many
# pairs of them over all classes.
_CORRELATED_COLUMNS = 128
_CORRELATED_CELLS = 1 << 20
# With fewer rows for each, one row would sway the covariances more than leaving it out undoes.
_ROWS_PER_CORRELATED = 8

_ADVICE = "train the parts like one model, with blank() or --like"


@dataclass(frozen=True)
class TableSpec:
    settings: Settings
    columns: tuple[Column, ...]
    is_named: bool
    structure: Structure
    correlated: int  # how many numbers have covariances
    rows: float  # the weight of the rows that all this was chosen on

    def __reduce__(self) -> tuple[Any, ...]:
        return TableSpec, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.settings, self.columns, self.is_named)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.settings, self.encoder, self.structure)

    @cached_property
    def correlated_numbers(self) -> list[int]:
        """Their places among the numbers."""
        ranks = {at: rank for rank, at in enumerate(self.encoder.numbers)}
        return sorted([ranks[at] for at in self.structure.order if at in ranks][: self.correlated])

    @property
    def depends_on_rows(self) -> bool:
        has_bins = self.settings.numeric != "gaussian" and bool(self.encoder.numbers)
        return has_bins or not self.settings.is_naive

    def parents(self) -> dict[str, tuple[str, ...]]:
        """For each column in use, the columns that it is taken to depend on."""
        names = [column.name for column in self.encoder.columns]
        order, parents, hubs = self.structure.order, self.structure.parents, self.structure.hubs
        found = dict.fromkeys(names, tuple[str, ...]())
        for at, own in zip(order, parents, strict=True):
            chosen = hubs if self.settings.model == "aode" else own
            found[names[at]] = tuple(names[parent] for parent in chosen if parent != at)
        return found

    def check_same(self, other: "TableSpec") -> None:
        """Counts can be pooled only if they lie alike."""
        theirs = other.settings.parameters()
        for name, value in self.settings.parameters().items():
            if name != "columns" and value != theirs[name]:
                raise Error(f"the models differ in {name} ({value!r} and {theirs[name]!r})")
        names = [[column.name for column in spec.columns] for spec in (self, other)]
        if names[0] != names[1]:
            only = sorted({*names[0]} ^ {*names[1]})
            cause = f"only one has {only[0]!r}" if only else "their order differs"
            raise Error(f"the models differ in their columns: {cause}; {_ADVICE}")
        for mine, its in zip(self.columns, other.columns, strict=True):
            if mine.kind != its.kind:
                raise Error(
                    f"the models read {mine.name!r} as {mine.kind} and {its.kind}; {_ADVICE}"
                )
            if isinstance(mine, Numbers) and isinstance(its, Numbers):
                its = replace(its, notation=mine.notation, words=mine.words)
            if mine != its:
                part = "bins" if isinstance(mine, Numbers) else "common categories"
                raise Error(f"the models differ in the {part} of {mine.name!r}; {_ADVICE}")
        if (self.structure, self.correlated) != (other.structure, other.correlated):
            raise Error(f"the models differ in which columns depend on which; {_ADVICE}")


def correlated_columns(numbers: int, classes: int, rows: int) -> int:
    return min(
        numbers,
        max(1, rows // _ROWS_PER_CORRELATED),
        _CORRELATED_COLUMNS,
        int((_CORRELATED_CELLS / classes) ** 0.5),
    )
