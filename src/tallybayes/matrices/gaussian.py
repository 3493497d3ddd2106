"""Gaussian naive Bayes."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.explanation import Term
from tallybayes.matrices.distances import weigh_distances
from tallybayes.matrices.examples import Examples
from tallybayes.matrices.matrix import Matrix, refuse_overflow
from tallybayes.matrices.model import MatrixModel, Schema, lead_over_others
from tallybayes.matrices.moments import Moments
from tallybayes.matrices.scores import add_intercepts
from tallybayes.matrices.spec import MatrixSpec

_SMALLEST_VARIANCE = np.finfo(np.float64).tiny


class Bells(NamedTuple):
    """By column and class, a log density is ``height + factor * (value - centre) ** 2``."""

    centres: Array
    factors: Array
    heights: Array
    intercepts: Array  # each class's log prior and heights

    def log_densities(self, values: Array) -> Array:
        return self.heights + self.factors * (values[:, None] - self.centres) ** 2


class GaussianModel(MatrixModel[Moments]):
    NAME = "gaussian"

    def __post_init__(self) -> None:
        super().__post_init__()
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(self.epsilon):
                refuse_overflow(self.state.means)

    @property
    def epsilon(self) -> float:
        """What is added to every variance."""
        return self.spec.var_smoothing * self._widest_variance

    @cached_property
    def _widest_variance(self) -> float:
        return self.state.widest_variance

    @cached_property
    def variances(self) -> Array:
        return self.state.variances + self.epsilon

    @cached_property
    def scorer(self) -> Bells:
        log_prior = np.where(self.state.weights > 0, self.log_prior, -np.inf)
        if log_prior.max() == -np.inf:
            raise Error("priors is 0 for every class that has rows")
        # A variance of 0 has no density, so it gets the usual smoothing even when that is off.
        fallback = MatrixSpec.var_smoothing * self._widest_variance
        variances = np.where(self.variances > 0, self.variances, fallback).T.copy()
        # If it is 0 even so, all the rows were alike, and only the prior tells classes apart.
        is_telling = variances >= _SMALLEST_VARIANCE
        variances[~is_telling] = 1
        heights = -0.5 * np.log(2 * np.pi * variances) * is_telling
        factors = -0.5 / variances * is_telling
        return Bells(self.state.means.T.copy(), factors, heights, log_prior + heights.sum(axis=0))

    def evidence(self, row: Matrix, best: int, rival: int) -> tuple[float, list[Term]]:
        densities = self.scorer.log_densities(row.values[0])
        leads = (densities[:, best] - densities[:, rival]).tolist()
        terms = [Term(self.column_name(column), lead) for column, lead in enumerate(leads)]
        return self.log_prior[best] - self.log_prior[rival], terms

    def strengths(self, label: int) -> Array:
        """The lead that a column gives the class, on average over the class's own rows."""
        bells, is_live = self.scorer, self.state.weights > 0
        expected = bells.log_densities(bells.centres[:, label])
        expected += bells.factors * self.state.variances[label][:, None]
        if not is_live[label]:
            return np.zeros(len(expected))
        return lead_over_others(expected[:, is_live], int(is_live[:label].sum()))

    @classmethod
    def _count(cls, spec: MatrixSpec, schema: Schema, examples: Examples) -> Moments:
        return Moments.of(examples, len(schema.classes))

    def _write_logits(self, chunk: Matrix, scores: Array) -> None:
        bells = self.scorer
        weigh_distances(chunk.values, bells.centres, bells.factors, scores)
        add_intercepts(scores, bells.intercepts, chunk.values)
