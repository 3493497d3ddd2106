"""Choosing a table model's spec on a sample: the columns' kinds, their bins and their parents."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from tallybayes.core.arrays import run_offsets
from tallybayes.core.columns import find_name
from tallybayes.core.errors import Error
from tallybayes.core.threads import parallel_map
from tallybayes.tables import structure
from tallybayes.tables.columns import Column, Numbers, freeze
from tallybayes.tables.data.kinds import Extent, Reading, as_kind, find_kind
from tallybayes.tables.data.table import Table
from tallybayes.tables.encoding import Encoded, Encoder, Strays
from tallybayes.tables.sample import Sample, hash_encoded
from tallybayes.tables.settings import Settings
from tallybayes.tables.spec import TableSpec, correlated_columns

_ROWS_FOR_THREADS = 10_000

log = logging.getLogger("tallybayes")


def freeze_spec(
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


def with_words(spec: TableSpec, strays: Strays) -> TableSpec:
    """Add the words among numbers that the sample did not have."""
    columns = list(spec.columns)
    for place, column in enumerate(columns):
        if isinstance(column, Numbers) and (words := strays.get(column.name)):
            _tell([column.name], [Reading(column.kind, words=tuple(sorted(words)))])
            columns[place] = replace(column, words=tuple(sorted({*column.words, *words})))
    return replace(spec, columns=tuple(columns)) if any(strays.values()) else spec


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
            others = f" and {len(words) - 1:,} other values" if len(words) > 1 else ""
            log.warning(
                "The column %r holds %ss; %r%s will count as missing.",
                name,
                kind,
                words[0][:40],
                others,
            )
