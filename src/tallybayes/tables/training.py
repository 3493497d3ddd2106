"""Fitting a table model: freeze a spec on a sample, count all the rows, then fit the weights."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

import numpy as np

from tallybayes.core.arrays import run_offsets
from tallybayes.core.calibration import Calibration
from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, union
from tallybayes.core.threads import parallel_map
from tallybayes.tables import structure
from tallybayes.tables.columns import Column, Numbers, freeze
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.data.kinds import Extent, Reading, as_kind, find_kind
from tallybayes.tables.data.table import Table
from tallybayes.tables.encoding import Encoded, Encoder, Strays
from tallybayes.tables.explaining import copies_of_label
from tallybayes.tables.model import TableModel
from tallybayes.tables.sample import Sample, hash_encoded
from tallybayes.tables.scorer import usual_weights
from tallybayes.tables.settings import Settings
from tallybayes.tables.spec import TableSpec, correlated_columns
from tallybayes.tables.state import TableCounts, add_encoded, count_all
from tallybayes.tables.weighing import weigh

_ROWS_FOR_THREADS = 10_000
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
    spec, rows = _freeze_spec(settings, sample, n_jobs)
    if sample.is_whole:
        counts = add_encoded(spec, TableCounts.empty(spec), sample.examples, rows, n_jobs)
    else:
        counts, strays = count(spec)
        spec = _with_words(spec, strays)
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


def _freeze_spec(
    settings: Settings, sample: Sample, n_jobs: int | None
) -> tuple[TableSpec, Encoded]:
    """The spec, and the sample as it encodes it."""
    table, classes, labels, weights = sample.examples
    threads = n_jobs if len(table) >= _ROWS_FOR_THREADS else 1
    readings = _read_kinds(table, settings.columns or {}, sample.extent())
    _tell(table.names, readings)

    def frozen(place: int) -> Column:
        return freeze(table.names[place], readings[place], table.cells(place), weights, settings)

    columns = tuple(parallel_map(frozen, range(len(readings)), threads))
    encoder = Encoder(settings, columns, table.is_named)
    rows = encoder.encode(encoder.matched(table), None, n_jobs)
    counted = structure.Counted(rows.slots, labels, weights)
    chosen = structure.choose(settings.model, encoder, counted, len(classes), sample.total, n_jobs)
    correlated = 0
    if settings.is_blend and encoder.numbers:
        distinct = len(run_offsets(np.sort(hash_encoded(rows)))) - 1
        correlated = correlated_columns(len(encoder.numbers), len(classes), distinct)
    spec = TableSpec(settings, columns, table.is_named, chosen, correlated, sample.total)
    vars(spec)["encoder"] = encoder
    return spec, rows


def _with_words(spec: TableSpec, strays: Strays) -> TableSpec:
    """Add the words among numbers that the sample did not have."""
    columns = list(spec.columns)
    for place, column in enumerate(columns):
        if isinstance(column, Numbers) and (words := strays.get(column.name)):
            _tell([column.name], [Reading(column.kind, words=tuple(sorted(words)))])
            columns[place] = replace(column, words=tuple(sorted({*column.words, *words})))
    return replace(spec, columns=tuple(columns)) if any(strays.values()) else spec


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


def _read_kinds(table: Table, chosen: Mapping[str | int, str], extent: Extent) -> list[Reading]:
    """How to read each column: as the user chose, or as its cells suggest."""
    if not table.names:
        raise Error("there are no columns to learn from")
    name, times = Counter(table.names).most_common(1)[0]
    if times > 1:
        raise Error(f"there are {times} columns called {name!r}")
    kinds = {}
    for key, kind in chosen.items():
        place = find_name(table.names, str(key))
        if place is None and not (isinstance(key, int) and 0 <= key < len(table.names)):
            raise Error(f"there is no column {key!r} to read as {kind}")
        kinds[key if place is None else place] = kind
    may_count_rows = table.is_named and len(table.names) > 1
    readings = []
    for place, name in enumerate(table.names):
        if not hasattr(table.cells(place), "values"):  # strings are told apart once, not each time
            table.columns[place] = table.cells(place).coded()
        cells = table.cells(place)
        readings.append(
            as_kind(name, kinds[place], cells)
            if place in kinds
            else find_kind(name, cells, may_count_rows, extent)
        )
    return readings


def with_ignored(settings: Settings, table: Table) -> Settings:
    """Settings under which any part of ``table`` leaves out the columns that the whole would."""
    readings = zip(table.names, _read_kinds(table, settings.columns or {}, Extent()), strict=True)
    ignored = {name: reading for name, reading in readings if reading.kind == "ignore"}
    _tell(ignored, ignored.values())
    columns = dict(settings.columns or {}) | dict.fromkeys(ignored, "ignore")
    return replace(settings, columns=columns or None)


def _tell(names: Iterable[str], readings: Iterable[Reading]) -> None:
    for name, (kind, _, words, remark) in zip(names, readings, strict=True):
        if remark:
            log.warning("The column %r %s.", name, remark)
        if words:
            others = f" and {len(words) - 1:,} other values" * (len(words) > 1)
            log.warning(
                "The column %r holds %ss; %r%s will count as missing.",
                name,
                kind,
                words[0][:40],
                others,
            )
