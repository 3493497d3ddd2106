"""What every reader yields, and how columns are found by name."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error

# A row counts for some characters beyond its own, for the objects that hold it.
BATCH_CHARACTERS = 12_000_000
ROW_CHARACTERS = 100

_NAMES_SHOWN = 12


class Batch(NamedTuple):
    """Consecutive rows of a file, by column."""

    file: str
    names: Sequence[str]
    columns: Sequence[Sequence[Any]]
    numbers: Sequence[int]  # where each row starts in the file
    unit: str  # what those numbers count
    fraction_read: float

    def column(self, name: str) -> Sequence[Any]:
        return self.columns[find_column(self.file, self.names, name)]

    def place(self, row: int) -> str:
        return f"{self.file}, {self.unit} {self.numbers[row]}"

    def error(self, row: int, cause: str) -> Error:
        return Error(f"{self.place(row)}: {cause}")


def find_column(place: str, names: Sequence[str], wanted: str) -> int:
    try:
        if (found := find_name(names, wanted)) is not None:
            return found
    except Error as error:
        raise Error(f"{place}: {error}") from None
    shown = ", ".join(repr(name[:30]) for name in names[:_NAMES_SHOWN])
    more = ", …" * (len(names) > _NAMES_SHOWN)
    raise Error(
        f"{place}: there is no column {wanted!r}, only {shown}{more}; "
        "name the columns with --label and --text"
    )


def in_batches(rows: Iterable[tuple[int, int, Any]]) -> Iterator[tuple[list[int], list[Any]]]:
    """Group (number, size, row) into numbers and rows. The last group may be empty."""
    numbers, batch, total = [], [], 0
    for number, size, row in rows:
        numbers.append(number)
        batch.append(row)
        total += size + ROW_CHARACTERS
        if total >= BATCH_CHARACTERS:
            yield numbers, batch
            numbers, batch, total = [], [], 0
    yield numbers, batch
