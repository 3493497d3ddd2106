"""Multinomial and complement naive Bayes, which keep the same counts."""

from functools import cached_property
from typing import ClassVar

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.linear import LinearModel, Lines
from tallybayes.matrices.matrix import Matrix, check_finite, check_not_negative
from tallybayes.matrices.model import Schema
from tallybayes.matrices.smoothing import Logs, log_row_shares
from tallybayes.matrices.spec import MatrixSpec
from tallybayes.matrices.sums import Sums


class MultinomialModel(LinearModel[Sums]):
    NAME: ClassVar[str] = "multinomial"

    @cached_property
    def log_likelihoods(self) -> Logs:
        return log_row_shares(self.state.cells + self.spec.pseudocounts)

    @classmethod
    def _count(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> Sums:
        def checked(chunk: Matrix) -> Matrix:
            check_not_negative(chunk.values, f"{cls.NAME.title()}NB")
            check_finite(chunk.values)
            return chunk

        return Sums.of(examples, (len(schema.classes), schema.features), checked)


class ComplementModel(MultinomialModel):
    """Rennie et al. (2003): a class scores by how badly all the other classes fit the row."""

    NAME = "complement"

    @cached_property
    def column_totals(self) -> Array:
        return self.state.cells.sum(axis=0)

    @cached_property
    def log_likelihoods(self) -> Logs:
        others = self.column_totals - self.state.cells
        others += self.spec.pseudocounts
        finite, zeros = log_row_shares(others)
        if not self.spec.norm:
            return Logs(np.negative(finite, out=finite), None if zeros is None else -zeros)
        if zeros is not None:  # beside an infinite weight, the finite ones come to nothing
            finite = np.where(zeros.any(axis=1, keepdims=True), zeros, finite)
        totals = finite.sum(axis=1, keepdims=True)
        finite /= np.where(totals == 0, 1, totals)
        return Logs(finite)

    @cached_property
    def scorer(self) -> Lines:
        classes = len(self.schema.classes)
        intercepts = self.log_prior if classes == 1 else np.zeros(classes)
        return Lines.of(self.log_likelihoods, Logs(intercepts))
