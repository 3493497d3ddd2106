"""Models whose score is a weighted sum of a row's values: all but the Gaussian."""

from abc import abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.explanation import Term
from tallybayes.matrices.matrix import Matrix
from tallybayes.matrices.model import MatrixModel, State, lead_over_others
from tallybayes.matrices.products import multiply
from tallybayes.matrices.scores import add_intercepts
from tallybayes.matrices.smoothing import Logs


class Line(NamedTuple):
    slopes: Array  # by column and class
    intercepts: Array

    def write(self, matrix: Matrix, scores: Array) -> None:
        multiply(matrix, self.slopes, scores)
        add_intercepts(scores, self.intercepts, matrix.values)


class Lines(NamedTuple):
    """A line for each part of `Logs`."""

    finite: Line
    zeros: Line | None

    @classmethod
    def of(cls, slopes: Logs, intercepts: Logs) -> "Lines":
        finite = Line(np.ascontiguousarray(slopes.finite.T), intercepts.finite)
        if slopes.zeros is None:
            return cls(finite, None)
        zeros = np.zeros(len(slopes.zeros)) if intercepts.zeros is None else intercepts.zeros
        return cls(finite, Line(np.ascontiguousarray(slopes.zeros.T), zeros))


class LinearModel(MatrixModel[State]):
    @property
    @abstractmethod
    def log_likelihoods(self) -> Logs:
        """By class and column."""

    @cached_property
    def scorer(self) -> Lines:
        return Lines.of(self.log_likelihoods, Logs(self.log_prior))

    def evidence(self, row: Matrix, best: int, rival: int) -> tuple[float, list[Term]]:
        slopes, intercepts = self.scorer.finite
        columns, values = self._encode(row).entries()
        columns, values = columns[values != 0], values[values != 0]
        leads = values * (slopes[columns, best] - slopes[columns, rival])
        terms = map(Term, map(self.column_name, columns.tolist()), leads.tolist())
        return intercepts[best] - intercepts[rival], list(terms)

    def strengths(self, label: int) -> Array:
        leads = [lead_over_others(line.slopes, label) for line in self.scorer if line]
        return Logs(*leads).values()

    def _encode(self, chunk: Matrix) -> Matrix:
        """The values that the slopes are for."""
        return chunk

    def _write_logits(self, chunk: Matrix, scores: Array) -> None:
        if (zeros := self._write_parts(chunk, scores)) is not None:
            zeros[scores == -np.inf] = np.inf
            # Only the classes that meet the fewest zeros remain.
            scores[~np.isclose(zeros, zeros.min(axis=1, keepdims=True), 1e-12, 0)] = -np.inf

    def _write_joint(self, chunk: Matrix, scores: Array) -> None:
        if (zeros := self._write_parts(chunk, scores)) is not None:
            scores[:] = Logs(scores, zeros).values()

    def _write_parts(self, chunk: Matrix, scores: Array) -> Array | None:
        """Write the finite part of the scores, and return the other if there is one."""
        lines, encoded = self.scorer, self._encode(chunk)
        lines.finite.write(encoded, scores)
        if lines.zeros is None:
            return None
        lines.zeros.write(encoded, zeros := np.empty_like(scores))
        return zeros
