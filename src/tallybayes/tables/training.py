"""Fitting a table model: freeze a spec on a sample, count all the rows, then fit the weights."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from tallybayes.core.calibration import Calibration
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, union
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.encoding import Encoded, Strays
from tallybayes.tables.explaining import copies_of_label
from tallybayes.tables.freezing import freeze_spec, with_words
from tallybayes.tables.model import TableModel
from tallybayes.tables.sample import Sample
from tallybayes.tables.scorer import usual_weights
from tallybayes.tables.settings import Settings
from tallybayes.tables.spec import TableSpec
from tallybayes.tables.state import TableCounts, add_encoded, count_all
from tallybayes.tables.weighing import weigh

_LIGHT = 0.05  # a mean weight under which smoothing drowns the counts

log = logging.getLogger("tallybayes")


def fit(
    settings: Settings,
    read: Callable[[], Iterable[TableExamples]],
    n_jobs: int | None = None,
    ahead: Classes = (),
) -> TableModel:
    """``read`` gives the batches, and is called again if they are more than one sample holds.

    ``ahead`` lists classes that may have no rows yet.
    """

    def count(spec: TableSpec) -> tuple[TableCounts, Strays]:
        strays: Strays = {}
        return count_all(spec, read(), n_jobs, strays), strays

    return fit_sample(settings, Sample.of(read(), n_jobs), count, n_jobs, ahead)


def fit_sample(
    settings: Settings,
    sample: Sample | None,
    count: Callable[[TableSpec], tuple[TableCounts, Strays]],
    n_jobs: int | None,
    ahead: Classes = (),
) -> TableModel:
    """``count`` counts all the rows under a spec, here or on a cluster."""
    if not (sample and sample.total):
        raise Error("there are no rows to learn from, or their weights are all zero")
    if sample.total < _LIGHT * sample.offered:
        log.warning("Sample weights count as rows, and these are tiny: scale their mean to 1.")
    spec, rows = freeze_spec(settings, sample, n_jobs)
    if sample.is_whole:
        counts = add_encoded(spec, TableCounts.empty(spec), sample.examples, rows, n_jobs)
    else:
        counts, strays = count(spec)
        spec = with_words(spec, strays)
    counts = counts.under(union(counts.classes, ahead))
    return _finish(spec, counts, sample, rows if sample.is_whole else None, n_jobs)


def recalibrate(
    model: TableModel, batches: Iterable[TableExamples], n_jobs: int | None = None
) -> TableModel:
    """Refit the weights on rows that the model has not learned."""
    match = model.spec.encoder.matched
    sample = Sample.of((batch._replace(inputs=match(batch.inputs)) for batch in batches), n_jobs)
    if not (sample and sample.total):
        raise Error("there are no rows to calibrate on")
    if len(set(sample.examples.labels.tolist())) < min(2, len(model.classes)):
        raise Error("the rows to calibrate on must have more than one class")
    return weigh(model, sample, model.encode(sample.examples.inputs, n_jobs), False, n_jobs)


def _finish(
    spec: TableSpec, counts: TableCounts, sample: Sample, rows: Encoded | None, n_jobs: int | None
) -> TableModel:
    """Fit what does not add up. ``rows`` is the encoded sample, if it has every category."""
    model = TableModel(spec, counts, Calibration(tuple(usual_weights(spec)[0].tolist())))
    _ = model.log_prior  # a class_prior that does not suit the classes fails now, not on first use
    for name in copies_of_label(model):
        log.warning(
            "The column %r copies the label. Ignore it, unless new rows will have it.", name
        )
    if not spec.settings.is_blend or np.count_nonzero(counts.sizes) < 2:
        return model
    rows = rows or model.encode(spec.encoder.matched(sample.examples.inputs), n_jobs)
    return weigh(model, sample, rows, True, n_jobs)
