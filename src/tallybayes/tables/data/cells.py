"""The cells of one column. Whatever holds them, they can be read as numbers or as strings."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.distinct import distinct

if TYPE_CHECKING:
    import polars as pl

Rows: TypeAlias = slice | Array

_DAY = np.timedelta64(1, "D")
_EPOCH = np.datetime64("1970-01-01")
_NOTHING = frozenset({"NoneType", "NAType", "NaTType"})


@dataclass(frozen=True, eq=False)
class Coded:
    """Each distinct string once, and for each row its place among them, or -1 if it is missing."""

    values: list[str]
    codes: Array
    is_categorical: bool = False  # the user's own type says so, even if the values are numbers

    @classmethod
    def of(cls, values: Any, codes: Array, is_categorical: bool = False) -> "Coded":
        """Values that are spelled alike become one."""
        spell = str.strip if set(map(type, values)) <= {str} else _spell
        found, places = distinct(["", *map(spell, values), ""])
        return cls(found[1:], (places[1:] - 1).take(codes), is_categorical)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Rows) -> "Coded":
        """These rows, and only the values that they have."""
        codes, is_used = self.codes[rows], np.zeros(len(self.values) + 1, bool)
        is_used[codes] = True
        if len(used := np.flatnonzero(is_used[:-1])) == len(self.values):
            return Coded(self.values, codes, self.is_categorical)
        places = np.full(len(is_used), -1, np.int32)
        places[used] = np.arange(len(used))
        values = [self.values[place] for place in used.tolist()]
        return Coded(values, places.take(codes), self.is_categorical)

    def coded(self) -> "Coded":
        return self

    def floats(self) -> Array:
        """NaN for a cell that is not plainly a number."""
        return self.spread(list(map(plain_float, self.values)), np.nan, np.float64)

    def spread(self, by_value: Sequence[Any], if_missing: Any, dtype: Any) -> Array:
        """One result for each distinct value, as one for each row."""
        return np.array([*by_value, if_missing], dtype).take(self.codes)


@dataclass(frozen=True, eq=False)
class Typed:
    """Numbers or dates, in an array of such a type."""

    values: Array

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_date(self) -> bool:
        return self.values.dtype.kind == "M"

    def take(self, rows: Rows) -> "Typed":
        return Typed(self.values[rows])

    def coded(self) -> Coded:
        return Coded.of(*np.unique(self.values, return_inverse=True))

    def floats(self) -> Array:
        """Dates and durations count in days."""
        if self.values.dtype.kind in "mM":
            return (self.values - _EPOCH if self.is_date else self.values) / _DAY
        return np.ascontiguousarray(self.values, np.float64)


@dataclass(frozen=True, eq=False)
class Strings:
    """Strings that stay in Polars, which reads numbers from them far faster than Python does."""

    series: "pl.Series"

    def __len__(self) -> int:
        return len(self.series)

    def take(self, rows: Rows) -> "Strings":
        return Strings(self.series[rows])

    def coded(self, is_categorical: bool = False) -> Coded:
        return Coded.of(*distinct(self.series), is_categorical)

    def floats(self) -> Array:
        return self.series.cast(float, strict=False).to_numpy()


Cells: TypeAlias = Coded | Typed | Strings


def cells_of(column: Any) -> Cells:
    """Read a series of pandas or Polars, an array, or a sequence of Python objects."""
    if isinstance(column, Coded | Typed | Strings):
        return column
    if isinstance(column, np.ndarray):
        return Typed(column) if column.dtype.kind in "iufmM" else _of_objects(column.tolist())
    if hasattr(column, "iloc"):
        return _of_pandas(column)
    return _of_polars(column) if hasattr(column, "to_physical") else _of_objects(list(column))


def join_cells(parts: Sequence[Cells]) -> Cells:
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    typed = [part for part in parts if isinstance(part, Typed)]
    if len(typed) == len(parts):
        with suppress(TypeError):  # dates beside numbers
            return Typed(np.concatenate([part.values for part in typed]))
    if len(series := [part.series for part in parts if isinstance(part, Strings)]) == len(parts):
        import polars as pl

        return Strings(pl.concat(series, rechunk=True))
    values: list[str] = []
    codes, is_categorical = [], False
    for part in (part.coded() for part in parts):
        codes.append(np.where(part.codes < 0, -1, part.codes + len(values)))
        values += part.values
        is_categorical |= part.is_categorical
    return Coded.of(values, np.concatenate(codes), is_categorical)


def plain_float(cell: str) -> float:
    try:
        return float(cell) if "_" not in cell else math.nan
    except ValueError:
        return math.nan


def _spell(value: Any) -> str:
    """1, 1.0 and "1" are one category, since a gap turns a frame's whole numbers into floats."""
    if type(value) is str:
        return value.strip()
    if type(value).__name__ in _NOTHING or (np.isscalar(value) and value != value):
        return ""
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def _of_objects(cells: Sequence[Any]) -> Cells:
    types = set(map(type, cells))
    if types <= {int, float} and types:
        values = np.array(cells)
        if values.dtype.kind != "O":  # as whole numbers past 64 bits are
            return Typed(values)
    if not types <= {str, type(None)}:
        cells = list(map(_spell, cells))
    return Coded.of(*distinct(cells))


def _of_pandas(series: Any) -> Cells:
    dtype, array = series.dtype, series.array
    if dtype.name == "category":
        return Coded.of(dtype.categories.tolist(), array.codes, True).take(slice(None))
    if isinstance(dtype, np.dtype):
        return cells_of(series.to_numpy())
    if getattr(dtype, "tz", None):
        return Typed(series.dt.tz_convert(None).to_numpy())
    if dtype.kind in "iu" and not series.hasnans:
        return Typed(series.to_numpy(dtype.numpy_dtype))
    if dtype.kind in "iuf":
        return Typed(series.to_numpy(np.float64, na_value=np.nan))
    with suppress(TypeError, NotImplementedError):  # lists cannot be told apart
        codes, values = array.factorize()
        return Coded.of(values.tolist(), codes)
    return _of_objects(series.tolist())


def _of_polars(series: "pl.Series") -> Cells:
    import polars as pl

    # Polars takes a name such as ^a$ for a pattern, even in a series' own methods.
    series, dtype = series.alias(""), series.dtype
    if dtype == pl.String:
        return Strings(series)
    if dtype in (pl.Categorical, pl.Enum):
        return Strings(series.cast(str)).coded(is_categorical=True)
    if dtype in (pl.Decimal, pl.Int128, pl.UInt128):
        return Typed(series.cast(float).to_numpy())
    if dtype.is_numeric() or dtype in (pl.Date, pl.Datetime, pl.Duration):
        return Typed(series.to_numpy())
    return _of_objects(series.to_list())
