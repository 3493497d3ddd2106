"""From count tables to conditional probabilities.

Without parents, each value has some imaginary rows. With them, an estimate backs off to that of
the table's base. And a bin's counts are first spread over its neighbours.
"""

import math
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.tables.layout import Tables

# The base's estimate counts for so many rows.
BACK_OFF = 5.0
# Stands in for a probability of 0, so that evidence against every class still leaves an answer.
LEAST = 1e-290
# Counts spread by a bell curve over ranks from 0 to 1, of width _BANDWIDTH * rows ** -0.2.
_BANDWIDTH = 0.15
_CUT_OFF = 2.5  # widths
REACH = 12  # bins


class Smoothing(NamedTuple):
    """By slot, over all views."""

    values: Array  # how many of the values that have been seen it stands for
    lows: Array  # the range of its view's slots that it gets counts from
    highs: Array
    shares: Array  # how much of each one's: REACH is its own
    imaginary: Array  # by class: rows for each value
    view_values: Array  # by view

    @classmethod
    def of(
        cls, tables: Tables, masses: Array, values: Array, ordered: Array, imaginary: Array
    ) -> "Smoothing":
        """``masses`` is by slot, and ``ordered`` says how many of each view's are neighbours."""
        places = np.arange(len(masses)) - np.repeat(tables.slots[:-1], tables.sizes)
        shares = np.zeros((len(masses), 2 * REACH + 1))
        shares[:, REACH] = 1
        view_values = np.add.reduceat(values, tables.slots[:-1]) if len(values) else values
        smoothing = cls(values, places, places + 1, shares, imaginary, view_values)
        if ordered.any():
            _spread(masses, tables.slots, ordered, np.empty(ordered.max()), smoothing)
        return smoothing


@kernel(microseconds=10)
def _spread(masses: Array, offsets: Array, ordered: Array, ranks: Array, out: Smoothing) -> None:
    for view in range(len(ordered)):
        first, size, total = offsets[view], ordered[view], 0.0
        for slot in range(size):
            ranks[slot] = total + masses[first + slot] / 2
            total += masses[first + slot]
        for source in range(size):
            if not masses[first + source]:
                continue
            width = _BANDWIDTH * max(total, 1.0) ** -0.2 * total
            low, high, given = source, source + 1, 0.0
            while (
                low > max(0, source - REACH) and ranks[source] - ranks[low - 1] < _CUT_OFF * width
            ):
                low -= 1
            while (
                high <= min(size - 1, source + REACH)
                and ranks[high] - ranks[source] < _CUT_OFF * width
            ):
                high += 1
            for slot in range(low, high):
                share = masses[first + slot] * math.exp(
                    -0.5 * ((ranks[slot] - ranks[source]) / width) ** 2
                )
                out.shares[first + slot, source - slot + REACH] = share
                given += share
            for slot in range(low, high):
                out.shares[first + slot, source - slot + REACH] /= given
                out.lows[first + slot] = min(out.lows[first + slot], source)
                out.highs[first + slot] = max(out.highs[first + slot], source + 1)


@helper
def spread_count(
    counts: Array, start: int, smoothing: Smoothing, first_slot: int, slot: int, label: int
) -> float:
    """A slot's count after spreading, in the context whose cells begin at ``start``."""
    at, count = u64(first_slot + slot), 0.0
    for source in range(smoothing.lows[at], smoothing.highs[at]):
        count += (
            smoothing.shares[at, u64(source - slot + REACH)] * counts[u64(start + source), label]
        )
    return count


@helper
def estimate(
    count: float, total: float, smoothing: Smoothing, view: int, at: int, label: int
) -> float:
    """The probability of a slot without parents."""
    imaginary = smoothing.imaginary[label]
    total += imaginary * smoothing.view_values[view]
    if total <= 0:
        return smoothing.values[at] / smoothing.view_values[view]
    return max((count + imaginary * smoothing.values[at]) / total, LEAST)


@helper
def backed_off(count: float, total: float, base: float) -> float:
    return (count + BACK_OFF * base) / (total + BACK_OFF)


@kernel(microseconds=2.5)
def derive(
    _cells: Array,
    counts: Array,
    tables: Tables,
    first: int,
    last: int,
    smoothing: Smoothing,
    totals: Array,
    out: Array,
) -> None:
    """Fill in the totals by context, and the probabilities. An unseen slot gets 1: no evidence."""
    classes = counts.shape[1]
    for table in range(first, last):
        view, depth = tables.children[table], tables.depths[table]
        width, first_slot, values = (
            tables.sizes[view],
            tables.slots[view],
            tables.sizes[tables.parents[table]],
        )
        for context in range(tables.contexts[table + 1] - tables.contexts[table]):
            start, own = (
                tables.cells[table] + context * width,
                u64(tables.contexts[table] + context),
            )
            base = tables.cells[tables.bases[table]] + context // values * width
            for slot in range(width):
                for label in range(classes):
                    totals[own, label] += counts[u64(start + slot), label]
            for label in range(classes):
                total = totals[own, label]
                if depth and not total:  # as in most contexts of a deep table
                    for slot in range(width):
                        out[u64(start + slot), label] = out[u64(base + slot), label]
                    continue
                for slot in range(width):
                    count = spread_count(counts, start, smoothing, first_slot, slot, label)
                    if not smoothing.values[u64(first_slot + slot)]:
                        probability = 1.0
                    elif depth:
                        probability = backed_off(count, total, out[u64(base + slot), label])
                    else:
                        probability = estimate(
                            count, total, smoothing, view, first_slot + slot, label
                        )
                    out[u64(start + slot), label] = probability
