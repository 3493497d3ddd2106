"""A column's distinct cells, so that work on a value is done once however often it occurs."""

from typing import Any

import numpy as np

from tallybayes.core.arrays import Array


def distinct(cells: Any) -> tuple[list[Any], Array]:
    """The values in order of their first row, and each row's place among them.

    ``cells`` are hashable objects, or a Polars series of strings.
    """
    if hasattr(cells, "to_physical"):
        import polars as pl

        values = (filled := cells.fill_null("")).unique(maintain_order=True)
        codes = filled.cast(pl.Enum(values)).to_physical().cast(pl.Int32)
        return values.to_list(), codes.to_numpy()
    places: dict[Any, int] = dict.fromkeys(cells, 0)
    places.update(zip(places, range(len(places)), strict=True))
    return list(places), np.fromiter(map(places.__getitem__, cells), np.int32, len(cells))
