"""What every reader yields, and how columns are found by name."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import MAXYEAR, MINYEAR
from typing import Any, NamedTuple, Protocol

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_COLUMNS
from tallybayes.sources.source import Source

# A row counts for some characters beyond its own, for the objects that hold it.
BATCH_CHARACTERS = 12_000_000
ROW_CHARACTERS = 100

_NAMES_SHOWN = 12


class Batch(NamedTuple):
    """Consecutive rows of a file, by column. A column is a sequence, or a Polars series."""

    file: str
    names: Sequence[str]
    columns: Sequence[Any]
    numbers: Any  # where each row starts in the file
    unit: str  # what those numbers count
    fraction_read: float

    def column(self, name: str) -> Sequence[Any]:
        return self.columns[find_column(self.file, self.names, name)]

    def place(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def error(self, row: int, cause: str) -> Error:
        return Error(f"{self.place(row)}: {cause}")


class Reader(Protocol):
    """How one file is read, as found out from its start."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def has_header(self) -> bool:
        """If not, the names are the columns' numbers."""

    def batches(
        self, source: Source, needed: Sequence[str], whole: bool, size: int
    ) -> Iterator[Batch]:
        """Batches of about ``size`` characters, with all the columns if ``whole``."""


def as_objects(cells: Any) -> Sequence[Any]:
    """A column's cells as Python objects. Iterating over a series gives its lists as series."""
    if not hasattr(cells, "to_list"):
        return cells
    is_date = str(cells.dtype).startswith("Date")
    if is_date and not cells.dt.year().is_between(MINYEAR, MAXYEAR).all():
        cells = cells.cast(str)
    return cells.to_list()


def find_column(place: str, names: Sequence[str], wanted: str, advice: str = "") -> int:
    try:
        if (found := find_name(names, wanted)) is not None:
            return found
    except Error as error:
        raise Error(f"{place}: {error}") from None
    raise Error(f"{place}: there is no column {wanted!r}, only {listed(names)}{advice}")


def listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:30]) for name in names[:_NAMES_SHOWN])
    return f"{shown}, …" if len(names) > _NAMES_SHOWN else shown


def check_width(place: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Error(f"{place}: there are more columns than the limit of {MAX_COLUMNS:,}")


def numbered(columns: int) -> list[str]:
    return [str(number) for number in range(1, columns + 1)]


def in_batches(
    rows: Iterable[tuple[Any, int, Any]], size: int
) -> Iterator[tuple[list[Any], list[Any]]]:
    """Group (number, size, row) into numbers and rows."""
    numbers, batch, total = [], [], 0
    for number, own, row in rows:
        numbers.append(number)
        batch.append(row)
        total += own + ROW_CHARACTERS
        if total >= size:
            yield numbers, batch
            numbers, batch, total = [], [], 0
    if batch:
        yield numbers, batch
