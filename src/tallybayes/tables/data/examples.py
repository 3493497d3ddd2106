"""Labelled rows, a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label, check_weights, encode_labels, places, union
from tallybayes.tables.data.cells import Rows
from tallybayes.tables.data.table import Table
from tallybayes.text.state import UNIT


class TableExamples(NamedTuple):
    """Rows with checked labels and weights. None of them weighs 0."""

    inputs: Table
    classes: Classes
    labels: Array  # places among the classes
    weights: Array  # `rounded`, if the rows are to be counted

    @classmethod
    def of(cls, table: Table, labels: Sequence[Label], weights: Any = None) -> "TableExamples":
        if len(table) != len(labels):
            raise Error(f"there are {len(table):,} rows but {len(labels):,} labels")
        examples = cls(table, *encode_labels(labels), check_weights(weights, len(table)))
        if weights is None or examples.weights.all():
            return examples
        return examples.select(np.flatnonzero(examples.weights))

    @classmethod
    def join(cls, parts: Sequence["TableExamples"]) -> "TableExamples":
        if len(parts) == 1:
            return parts[0]
        classes = union(*(part.classes for part in parts))
        return cls(
            Table.join([part.inputs for part in parts]),
            classes,
            np.concatenate([part.under(classes).labels for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def rounded(self) -> "TableExamples":
        """With weights in whole multiples of 1 / UNIT, whose sums are exact in any order."""
        return self._replace(weights=np.maximum(np.rint(self.weights * UNIT), 1) / UNIT)

    def under(self, classes: Classes) -> "TableExamples":
        """The same rows, with their labels numbered among more classes."""
        numbers = places(self.classes, classes).astype(np.uint16)
        return self._replace(classes=classes, labels=numbers.take(self.labels))

    def like(self, other: "TableExamples") -> "TableExamples":
        """The same rows, with the columns of ``other`` in its order."""
        names, is_named = other.inputs.names, other.inputs.is_named
        return self._replace(inputs=self.inputs.matched(names, range(len(names)), is_named))

    def select(self, rows: Rows) -> "TableExamples":
        return TableExamples(self.inputs[rows], self.classes, self.labels[rows], self.weights[rows])

    def pieces(self) -> Iterator["TableExamples"]:
        return map(self.select, self.inputs.pieces())
