"""Categorical naive Bayes."""

from functools import cached_property

import numpy as np

from tallybayes.core.arrays import Array, offsets_of
from tallybayes.core.errors import Error
from tallybayes.matrices import categories
from tallybayes.matrices.categories import CategoryCounts
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.linear import LinearModel
from tallybayes.matrices.matrix import Matrix
from tallybayes.matrices.model import Schema
from tallybayes.matrices.smoothing import Logs, log_ratios
from tallybayes.matrices.spec import MatrixSpec


class CategoricalModel(LinearModel[CategoryCounts]):
    NAME = "categorical"

    def __post_init__(self) -> None:
        if isinstance(self.spec.alpha, list):
            raise Error("alpha must be one number for CategoricalNB")
        super().__post_init__()
        categories.check_sizes(self.sizes, len(self.schema.classes))

    @cached_property
    def sizes(self) -> Array:
        """Each feature's number of categories, seen or declared."""
        return np.maximum(self.state.sizes, self.spec.min_categories or 1)

    @cached_property
    def offsets(self) -> Array:
        return offsets_of(self.sizes)

    @cached_property
    def counts(self) -> Array:
        return self.state.padded(self.sizes).cells

    @cached_property
    def log_likelihoods(self) -> Logs:
        alpha, outcomes = self.spec.pseudocounts, np.repeat(self.sizes, self.sizes)
        totals = self.state.weights[:, None] + alpha * outcomes
        return log_ratios(self.counts + alpha, totals, outcomes)

    def by_feature(self, table: Array) -> list[Array]:
        return np.split(table, self.offsets[1:-1], axis=1)

    def column_name(self, column: int) -> str:
        feature = int(self.offsets.searchsorted(column, side="right")) - 1
        return f"{self.schema.name(feature)}={column - self.offsets[feature]}"

    @classmethod
    def _count(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> CategoryCounts:
        return CategoryCounts.of(examples, len(schema.classes))

    def _encode(self, chunk: Matrix) -> Matrix:
        categories.check_categories(chunk.values)
        encoded, has_fractions = categories.one_hot(chunk, self.offsets)
        if has_fractions:
            categories.warn_of_fractions()
        return encoded
