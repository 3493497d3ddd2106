"""A table: named columns of equal length."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from tallybayes.core.columns import find_name, plain_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_COLUMNS
from tallybayes.tables.data.cells import Cells, Rows, cells_of, join_cells

# So many cells are encoded at once, in up to about 20 bytes each.
_PIECE_CELLS = 1 << 22


def _by_number(row: int) -> str:
    return f"row {row}"


@dataclass(frozen=True, eq=False)
class Table:
    """A column is read only when it is used, so one that the model ignores costs nothing."""

    names: tuple[str, ...]
    columns: list[Any]
    size: int
    is_named: bool = True  # the columns of an array are known by their places
    is_sparse: bool = False  # records leave out their missing cells, and so maybe a whole column
    is_file: bool = False
    place: Callable[[int], str] = field(default=_by_number)  # of a row, for a message

    @classmethod
    def of(cls, data: Any) -> "Table":
        """Read a data frame, an array, a mapping of columns, or rows as lists or mappings."""
        table = data if isinstance(data, Table) else _read(data)
        if len(table.names) > MAX_COLUMNS:
            raise Error(f"there are {len(table.names):,} columns; the limit is {MAX_COLUMNS:,}")
        return table

    @classmethod
    def of_row(cls, row: Any) -> "Table":
        if hasattr(row, "iloc") and row.ndim == 1:
            row = row.to_dict() if _are_names(row.index) else row.tolist()
        is_flat = isinstance(row, Mapping) or (
            isinstance(row, list | tuple | np.ndarray)
            and not any(isinstance(cell, Mapping | list | tuple | np.ndarray) for cell in row)
        )
        if len(table := cls.of([row] if is_flat else row)) != 1:
            raise Error(f"give one row, not {len(table):,}")
        return table

    @classmethod
    def join(cls, parts: Sequence["Table"]) -> "Table":
        """Join tables that have the same columns."""
        columns = [
            join_cells([part.cells(place) for part in parts])
            for place in range(len(parts[0].names))
        ]
        return cls(
            parts[0].names, columns, sum(map(len, parts)), parts[0].is_named, parts[0].is_sparse
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the cells, and not what they were read from.
        columns = list(map(self.cells, range(len(self.names))))
        flags = self.is_named, self.is_sparse, self.is_file
        place = self.place if isinstance(self.place, partial) else _by_number
        return Table, (self.names, columns, self.size, *flags, place)

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, rows: Rows) -> "Table":
        picked: Any = range(self.size)[rows] if isinstance(rows, slice) else rows
        if isinstance(picked, range) and picked == range(self.size):
            return self
        columns = [self.cells(place).take(rows) for place in range(len(self.names))]
        place = self.place
        return replace(
            self, columns=columns, size=len(picked), place=lambda row: place(int(picked[row]))
        )

    def cells(self, place: int) -> Cells:
        self.columns[place] = cells = cells_of(self.columns[place])
        return cells

    def matched(self, names: Sequence[str], wanted: Iterable[int], by_name: bool) -> "Table":
        """The ``wanted`` ones of a model's columns, in its order."""
        places = list(wanted)
        columns: list[Any]
        if not ((by_name or self.is_sparse) and self.is_named):
            if len(self.names) != len(names) and self.size:
                raise Error(f"the model has {len(names)} columns, but these rows {len(self.names)}")
            columns = [self.columns[place] if self.size else [] for place in places]
        elif self.names == tuple(names):
            columns = [self.columns[place] for place in places]
        else:
            found = [find_name(self.names, names[place]) for place in places]
            is_foreign = bool(self.names) and found.count(None) == len(found)
            if None in found and (is_foreign or not self.is_sparse):
                raise Error(f"there is no column {names[places[found.index(None)]]!r}")
            if self.is_sparse:
                self._check_spellings(names, found)
            columns = [[None] * self.size if at is None else self.columns[at] for at in found]
        return replace(self, names=tuple(names[place] for place in places), columns=columns)

    def _check_spellings(self, names: Sequence[str], found: Sequence[int | None]) -> None:
        """Records that spell a key in another way than the rest would seem to lack that cell."""
        used = {plain_name(self.names[at]): self.names[at] for at in found if at is not None}
        for name in sorted(set(self.names).difference(names, used.values())):
            if (other := used.get(plain_name(name))) is not None:
                raise Error(f"the rows spell one column in two ways: {other!r} and {name!r}")

    def pieces(self) -> Iterator[slice]:
        """Consecutive rows, few enough to encode at once. There is always one piece."""
        step = _PIECE_CELLS // max(16, len(self.names))
        return (slice(start, start + step) for start in range(0, max(1, self.size), step))


@dataclass(frozen=True, eq=False)
class _Field:
    """One key's cells. If every record had keys of its own, all the cells would be too many."""

    records: list[Any]
    key: Any

    def __iter__(self) -> Iterator[Any]:
        return (record.get(self.key) for record in self.records)


def _read(data: Any) -> Table:
    if hasattr(data, "iloc") and data.ndim == 2:
        columns = [series for _, series in data.items()]
        return _table(data.columns, columns, len(data))
    if hasattr(data, "get_columns") or (
        hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema")
    ):
        import polars as pl

        try:
            frame = data if isinstance(data, pl.DataFrame) else pl.DataFrame(data)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).partition("\n")[0]
            raise Error(f"Polars cannot read this Arrow table: {cause}") from None
        return _table(frame.columns, frame.get_columns(), frame.height)
    if isinstance(data, Mapping):
        return _of_columns(data)
    if hasattr(data, "toarray"):
        raise Error("sparse matrices are not supported: use tallybayes.naive_bayes for those")
    if hasattr(data, "__array__"):
        return _of_array(np.asarray(data))
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise Error(f"the rows must be a data frame, an array or a list, not {type(data).__name__}")
    return _of_rows(list(data))


def _of_columns(data: Mapping[Any, Any]) -> Table:
    if not all(isinstance(cells, Sized) and not isinstance(cells, str) for cells in data.values()):
        raise Error("a mapping must hold whole columns; give one row as a list of one mapping")
    if len(sizes := set(map(len, data.values()))) > 1:
        raise Error(f"the columns differ in length, from {min(sizes):,} to {max(sizes):,}")
    return _table(data, list(data.values()), max(sizes, default=0))


def _of_array(array: Any) -> Table:
    if array.dtype.names and array.ndim == 1:
        return _of_columns({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise Error(f"the rows must have 2 dimensions, not {array.ndim}. Reshape your data")
    if array.dtype.kind == "c":
        raise Error("Complex data not supported")  # in scikit-learn's words
    return _table(range(array.shape[1]), list(array.T), len(array))


def _of_rows(rows: list[Any]) -> Table:
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        columns = [_Field(rows, key) for key in keys]
        return Table(tuple(map(str, keys)), columns, len(rows), is_sparse=True)
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray):
            raise Error(f"row {number} is of type {type(row).__name__}, not a list of cells")
        if len(row) != len(rows[0]):
            raise Error(f"row {number} has {len(row)} cells, but row 0 has {len(rows[0])}")
    return _table(range(len(rows[0])), list(zip(*rows, strict=True)), len(rows))


def _table(keys: Iterable[Any], columns: list[Any], size: int) -> Table:
    if is_named := _are_names(keys):
        return Table(tuple(map(str, keys)), columns, size)
    return Table(tuple(f"x{place}" for place in range(len(columns))), columns, size, is_named)


def _are_names(keys: Iterable[Any]) -> bool:
    return any(not isinstance(key, int) or key != place for place, key in enumerate(keys))
