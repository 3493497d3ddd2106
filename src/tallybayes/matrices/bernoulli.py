"""Bernoulli naive Bayes, for which a feature's absence is evidence too."""

from functools import cached_property, partial
from typing import Self

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.linear import LinearModel, Lines
from tallybayes.matrices.matrix import Matrix, check_finite
from tallybayes.matrices.model import Schema
from tallybayes.matrices.smoothing import Logs, log_ratios
from tallybayes.matrices.spec import MatrixSpec
from tallybayes.matrices.sums import NEVER_LEARNED, ROUNDING, Sums


class BernoulliModel(LinearModel[Sums]):
    NAME = "bernoulli"

    def unlearn(self, examples: Examples) -> Self:
        model = super().unlearn(examples)
        weights, cells = model.state
        if (cells.max(axis=1) - weights > ROUNDING * self.state.weights).any():
            raise Error(NEVER_LEARNED)
        return model

    @cached_property
    def log_likelihoods(self) -> Logs:
        return self._log_shares(self.state.cells + self.spec.pseudocounts)

    @cached_property
    def scorer(self) -> Lines:
        """Start from a row with nothing in it, so that only what is present need be read."""
        weights, cells = self.state
        smoothed = weights[:, None] - cells
        np.maximum(smoothed, 0, out=smoothed)
        if not np.all(self.spec.pseudocounts):  # then the dust of rounding would lift a veto
            smoothed[smoothed <= np.minimum(ROUNDING * weights[:, None], 0.5)] = 0
        smoothed += self.spec.pseudocounts
        present, absent = self.log_likelihoods, self._log_shares(smoothed)
        intercepts = Logs(self.log_prior + absent.finite.sum(axis=1))
        slopes = Logs(np.subtract(present.finite, absent.finite, out=absent.finite))
        if present.zeros is not None or absent.zeros is not None:
            if_present, if_absent = (
                np.zeros_like(cells) if logs.zeros is None else logs.zeros
                for logs in (present, absent)
            )
            slopes = slopes._replace(zeros=if_present - if_absent)
            intercepts = intercepts._replace(zeros=if_absent.sum(axis=1))
        return Lines.of(slopes, intercepts)

    @classmethod
    def _count(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> Sums:
        shape = len(schema.classes), schema.features
        return Sums.of(examples, shape, partial(_binarized, threshold=spec.binarize))

    def _encode(self, chunk: Matrix) -> Matrix:
        return _binarized(chunk, self.spec.binarize)

    def _log_shares(self, smoothed: Array) -> Logs:
        totals = self.state.weights[:, None] + 2 * self.spec.pseudocounts
        return log_ratios(smoothed, totals, outcomes=2)


def _binarized(chunk: Matrix, threshold: float | None) -> Matrix:
    values = chunk.values
    check_finite(values)
    if threshold is not None:
        # Whole numbers compare faster with a whole number, and no differently.
        cut = threshold if values.dtype.kind == "f" else int(threshold)
        return chunk._replace(values=(values > cut).view(np.uint8))
    if values.min(initial=0) < 0 or values.max(initial=0) > 1:
        raise Error("with binarize=None, the values of X must lie between 0 and 1")
    return chunk
