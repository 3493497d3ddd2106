"""Scoring rows by the logarithms of conditional probabilities."""

import math

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.threads import parallel_map
from tallybayes.tables.layout import MAX_DEPTH, Found, Tables, Uses, locate
from tallybayes.tables.members.own import Own
from tallybayes.tables.members.smoothing import (
    REACH,
    Smoothing,
    backed_off,
    derive,
    estimate,
    spread_count,
)
from tallybayes.tables.spec import TableSpec

_CELLS_FOR_THREADS = 200_000
_MEMO_SIZE = 2048
# Half the memory, for models whose figures need not match a textbook's to the last digit.
_LEAST_FLOAT32 = np.finfo(np.float32).tiny


class Factors:
    def __init__(
        self, spec: TableSpec, counts: Array, rare: list[int], imaginary: Array, n_jobs: int | None
    ) -> None:
        """``rare`` is the number of rare values in each column of categories."""
        encoder, layout, tables = spec.encoder, spec.layout, spec.layout.tables
        masses = np.zeros(tables.slots[-1])
        for view in tables.children[tables.depths == 0].tolist():
            masses[tables.slots[view] : tables.slots[view + 1]] = counts[layout.root(view)].sum(1)
        values = (masses > 0).astype(np.float64)
        rare_slots = [encoder.roles[at].child + 1 for at in encoder.categories]
        values[tables.slots[rare_slots] - 1] = rare
        ordered = np.array([view.ordered for view in encoder.views], np.int64)
        self._tables, self._counts = tables, counts
        self._smoothing = Smoothing.of(tables, masses, values, ordered, imaginary)
        self._totals = np.zeros((tables.contexts[-1], counts.shape[1]))
        self.logs: Array = np.empty(
            counts.shape, np.float64 if spec.settings.is_naive else np.float32
        )
        self.logs[0] = 0
        derive.expect(counts.size)

        def fill(share: tuple[int, int]) -> None:
            logs = self.logs[tables.cells[share[0]] : tables.cells[share[1]]].ravel()
            derive(logs, counts, tables, *share, self._smoothing, self._totals, self.logs)
            if logs.dtype == np.float32:
                np.maximum(logs, _LEAST_FLOAT32, out=logs)
            np.log(logs, out=logs)

        parallel_map(fill, layout.shares(), n_jobs if counts.size > _CELLS_FOR_THREADS else 1)

    def expect(self, rows: int) -> None:
        _add.expect(rows * len(self._tables.depths) * self.logs.shape[1])

    def sums(self, slots: Array, uses: Uses, size: int, own: Own | None = None) -> Array:
        """By sum, row and class."""
        rows = slots.shape[1]
        sums, found = np.zeros((size, rows, self.logs.shape[1])), Found.allocate(rows)
        _add(slots, self._tables, uses, self.logs, found, sums)
        if own:  # only the tables of a row's own class have counted it
            alone, scratch = np.zeros((size, rows)), np.empty((MAX_DEPTH + 2, rows))
            state, memo = (self._counts, self._totals, self._smoothing), np.zeros((_MEMO_SIZE, 4))
            _add_left_out(slots, own, self._tables, uses, *state, found, memo, scratch, alone)
            sums[:, np.arange(rows), own.labels] = alone
        return sums


@kernel(microseconds=0.5)
def _add(slots: Array, tables: Tables, uses: Uses, logs: Array, found: Found, sums: Array) -> None:
    _, rows, classes = sums.shape
    for table in range(len(tables.depths)):
        locate(tables, table, slots, 0, rows, found)
        depth = tables.depths[table]
        for use in range(uses.offsets[table], uses.offsets[table + 1]):
            into, weight = u64(uses.sums[use]), uses.weights[use]
            if classes == 2:  # a loop so short would cost more than its work
                for row in range(rows):
                    cell = u64(found.cells[depth, row])
                    sums[into, row, 0] += weight * logs[cell, 0]
                    sums[into, row, 1] += weight * logs[cell, 1]
                continue
            for row in range(rows):
                cell = u64(found.cells[depth, row])
                for label in range(classes):
                    sums[into, row, label] += weight * logs[cell, label]


@kernel(microseconds=0.5)
def _add_left_out(
    slots: Array,
    own: Own,
    tables: Tables,
    uses: Uses,
    counts: Array,
    totals: Array,
    smoothing: Smoothing,
    found: Found,
    memo: Array,
    estimates: Array,
    sums: Array,
) -> None:
    """``estimates`` holds the rows' probabilities at each depth, and last their logarithms.

    Most rows share their cell, class and weight with another, so ``memo`` keeps recent results.
    """
    rows, classes, logs = len(own.labels), counts.shape[1], MAX_DEPTH + 1
    for table in range(len(tables.depths)):
        locate(tables, table, slots, 0, rows, found)
        view, depth = tables.children[table], tables.depths[table]
        first_slot = tables.slots[view]
        for row in range(rows):
            cell, label, weight = found.cells[depth, row], own.labels[row], own.weights[row]
            key = cell * classes + label
            at = u64(key & (_MEMO_SIZE - 1))
            if memo[at, 0] != key or memo[at, 1] != weight:
                context, slot = found.contexts[depth, row], slots[view, row]
                probability = estimates[depth - 1, row] if depth else 1.0
                if context >= 0:
                    count = spread_count(counts, cell - slot, smoothing, first_slot, slot, label)
                    count = max(count - weight * smoothing.shares[first_slot + slot, REACH], 0.0)
                    total = max(totals[tables.contexts[table] + context, label] - weight, 0.0)
                    if depth:
                        probability = backed_off(count, total, probability)
                    else:
                        probability = estimate(
                            count, total, smoothing, view, first_slot + slot, label
                        )
                memo[at, 0], memo[at, 1] = key, weight
                memo[at, 2], memo[at, 3] = probability, math.log(probability)
            estimates[depth, row], estimates[logs, row] = memo[at, 2], memo[at, 3]
        for use in range(uses.offsets[table], uses.offsets[table + 1]):
            into = u64(uses.sums[use])
            for row in range(rows):
                sums[into, row] += estimates[logs, row]
