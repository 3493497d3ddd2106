"""Labelled rows of a matrix."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.threads import parallel_map
from tallybayes.matrices.matrix import CHUNK_VALUES, Matrix, split

Result = TypeVar("Result")

# Each share fills a table in fresh memory, so it must hold many values for each cell. Having a
# second share at all is worth more, and needs only a few.
_VALUES_PER_CELL = 32
_FEWEST_VALUES_PER_CELL = 2
_SHARE_VALUES = 4 * CHUNK_VALUES


class Examples(NamedTuple):
    matrix: Matrix
    labels: Array  # uint16: each row's place among the model's classes
    weights: Array | None = None

    def select(self, rows: slice) -> "Examples":
        weights = None if self.weights is None else self.weights[rows]
        return Examples(self.matrix.select(rows), self.labels[rows], weights)

    def row_weights(self) -> Array:
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    def map_shares(self, function: Callable[["Examples"], Result], cells: int) -> list[Result]:
        """Apply a function that fills a table of so many cells to each share of the rows."""
        half = (self.matrix.values.size + 1) // 2
        usual = max(_SHARE_VALUES, _VALUES_PER_CELL * cells)
        least = max(CHUNK_VALUES, _FEWEST_VALUES_PER_CELL * cells)
        shares = split(self.matrix, max(least, min(usual, half)), row_cost=0)
        return parallel_map(lambda rows: function(self.select(rows)), shares, None)
