"""A table model: a frozen spec, counts, and the weights that were fitted on top of them."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property, reduce
from typing import Any, ClassVar

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.calibration import Calibration
from tallybayes.core.columns import Columns
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, union
from tallybayes.core.priors import log_prior_of, prior_shares
from tallybayes.core.probabilities import in_parts, softmax
from tallybayes.core.threads import one_blas_thread, parallel_map
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.data.table import Table
from tallybayes.tables.encoding import Encoded
from tallybayes.tables.scorer import Scorer, Weighted, usual_weights
from tallybayes.tables.spec import TableSpec
from tallybayes.tables.state import TableCounts, count_all

# With so many times the rows of its first fit, a model would gain from another.
_OUTGROWN = 5
_ENOUGH_ROWS = 50_000

log = logging.getLogger("tallybayes")


@dataclass(frozen=True, eq=False)
class TableModel:
    """A model never changes: learning returns a new one.

    `tallybayes.tables.training.fit` makes one from examples.
    """

    KIND: ClassVar = "table"
    NOUN: ClassVar = "row"

    spec: TableSpec
    counts: TableCounts
    calibration: Calibration  # its slopes are the weights of the terms
    columns: Columns = Columns(texts=())  # noqa: RUF009 (it is immutable)

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the scorer, which is quickly derived.
        return TableModel, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def classes(self) -> Classes:
        return self.counts.classes

    def parameters(self) -> dict[str, Any]:
        return self.spec.settings.parameters()

    def blank(self) -> "TableModel":
        """The same spec, classes and weights, without any rows."""
        return replace(self, counts=TableCounts.empty(self.spec, self.classes))

    def with_classes(self, classes: Classes) -> "TableModel":
        """The same model, knowing of classes that may have no rows yet."""
        return self._with(self.counts.under(union(self.classes, classes)))

    def learn(self, batches: Iterable[TableExamples], n_jobs: int | None = None) -> "TableModel":
        return self.plus(count_all(self.spec, batches, n_jobs))

    def plus(self, counts: TableCounts) -> "TableModel":
        model = self._with(self.counts.plus(counts))
        first, before, after = self.spec.rows, self.counts.documents, model.counts.documents
        is_small = self.spec.depends_on_rows and first < _ENOUGH_ROWS
        if is_small and before <= _OUTGROWN * first < after:
            log.warning(
                "The model has outgrown its first fit: its bins, parents and weights were chosen "
                "on %s of its %s rows. Fitting it again on all of them would be more accurate.",
                f"{first:,.0f}",
                f"{after:,.0f}",
            )
        return model

    def unlearn(self, batches: Iterable[TableExamples], n_jobs: int | None = None) -> "TableModel":
        if any(text.is_pruned for text in self.counts.texts):
            raise Error("a model that has dropped features cannot unlearn: fit it again")
        return self._with(self.counts.minus(count_all(self.spec, batches, n_jobs)))

    @classmethod
    def merge(cls, models: Sequence["TableModel"]) -> "TableModel":
        """The model of all their rows, with their weights averaged by rows."""
        counts = reduce(TableCounts.plus, (model.counts for model in models))
        parts = [(model.calibration, model.counts.documents) for model in models]
        return replace(models[0]._with(counts), calibration=Calibration.average(parts))

    def check_merges_with(self, other: "TableModel") -> None:
        other.spec.check_same(self.spec)
        union(other.classes, self.classes)

    def calibrated(self, calibration: Calibration) -> "TableModel":
        model = replace(self, calibration=calibration)
        vars(model)["scorer"] = self.scorer  # what was derived from the counts still holds
        return model

    def logits(self, table: Table, n_jobs: int | None = None) -> Array:
        """Log probabilities, up to a constant for each row."""
        return self._map(table, self.logits_of, n_jobs)

    def joint(self, table: Table, n_jobs: int | None = None) -> Array:
        """The naive model's own scores, before any calibration."""
        plain = self.scorer.weighted(usual_weights(self.spec)[0])
        return self._map(
            table, lambda rows: self.log_prior + self.scorer.evidence(rows, plain), n_jobs
        )

    def probabilities(self, table: Table, n_jobs: int | None = None) -> Array:
        def probabilities_of(rows: Encoded) -> Array:
            softmax(values := self.logits_of(rows))
            return values

        return self._map(table, probabilities_of, n_jobs)

    def probabilities_in_parts(
        self, table: Table, n_jobs: int | None = None
    ) -> Iterator[tuple[slice, Array]]:
        for rows in in_parts(len(table), len(self.classes)):
            yield rows, self.probabilities(table[rows], n_jobs)

    def likeliest(self, table: Table, n_jobs: int | None = None) -> Array:
        """The number of each row's likeliest class."""
        return self._map(table, lambda rows: self.logits_of(rows).argmax(axis=1), n_jobs)

    def logits_of(self, rows: Encoded) -> Array:
        return self.scorer.evidence(rows, self._weighted) + self._baseline

    def encode(self, table: Table, n_jobs: int | None = None) -> Encoded:
        """Encode a table of only the columns in use."""
        return self.spec.encoder.encode(table, self.scorer.vocabularies, n_jobs)

    @cached_property
    def log_prior(self) -> Array:
        if not self.counts.documents:
            raise Error("the model has not learned any rows")
        sizes, settings = self.counts.sizes, self.spec.settings
        sizes = sizes + (settings.prior_alpha or 0) * (sizes > 0)
        return log_prior_of(sizes, settings.class_prior, self.classes)

    @cached_property
    def scorer(self) -> Scorer:
        _ = self.log_prior  # which refuses a model without rows
        with one_blas_thread():
            return Scorer(self.spec, self.counts)

    @cached_property
    def _weighted(self) -> Weighted:
        return self.scorer.weighted(np.array(self.calibration.slopes))

    @cached_property
    def _baseline(self) -> Array:
        return self.log_prior + self.calibration.biases_of(self.classes)

    def _with(self, counts: TableCounts) -> "TableModel":
        """This model with other counts, if its ``class_prior`` suits their classes."""
        if (prior := self.spec.settings.class_prior) is not None and counts.classes:
            prior_shares(prior, counts.classes)
        return replace(self, counts=counts, calibration=self.calibration.among(counts.classes))

    def _map(self, table: Table, finish: Callable[[Encoded], Array], n_jobs: int | None) -> Array:
        table, results = self.spec.encoder.matched(table), []
        with one_blas_thread():
            for piece in table.pieces():
                rows = self.encode(table[piece], n_jobs)
                chunks = self.scorer.chunks(rows.size)
                results += parallel_map(lambda chunk: finish(rows.select(chunk)), chunks, n_jobs)  # noqa: B023
        return results[0] if len(results) == 1 else np.concatenate(results)
