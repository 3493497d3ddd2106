"""Choosing which columns depend on which."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import helper, kernel, u64
from tallybayes.core.limits import MAX_PAIR_CELLS
from tallybayes.core.threads import parallel_map
from tallybayes.tables.encoding import Encoder

_DEPTHS = {"auto": 4, "kdb": 2, "tan": 1}
_HUBS = {"auto": 16, "aode": 64}
# Only the most telling columns can be parents, so a wide table takes linear time.
_CANDIDATES = 64
# With fewer rows for each column, parents would be chosen on noise.
_ROWS_PER_COLUMN = 20
# A table with many more cells than there are rows would be nearly empty.
_CELLS_PER_ROW = 64


@dataclass(frozen=True)
class Structure:
    order: tuple[int, ...] = ()  # the columns that have views, the most telling first
    parents: tuple[tuple[int, ...], ...] = ()  # of each column in that order, the closest first
    hubs: tuple[int, ...] = ()  # each is in turn the parent of all the others, as in AODE


class Counted(NamedTuple):
    """Rows whose dependencies are measured."""

    slots: Array  # by view and row
    labels: Array
    weights: Array


def choose(
    model: str, encoder: Encoder, rows: Counted, classes: int, total: float, n_jobs: int | None
) -> Structure:
    """``rows`` may be a sample, out of rows that weigh ``total``."""
    columns = list(encoder.roles)
    if model == "naive" or not columns:
        return Structure(tuple(columns), ((),) * len(columns))
    sizes = np.array([view.size for view in encoder.views])

    def information(firsts: Array, seconds: Array) -> Array:
        found, room = np.empty(len(firsts)), int(sizes[views].max()) + 1
        _measure.expect(len(firsts) * len(rows.labels))

        def measure(part: slice) -> None:
            cells = np.empty(room * room * (classes + 1))
            _measure(
                rows.labels, rows, sizes, firsts[part], seconds[part], classes, cells, found[part]
            )

        step = max(1, (1 << 20) // len(rows.labels))
        parts = [slice(start, start + step) for start in range(0, len(firsts), step)]
        parallel_map(measure, parts, n_jobs)
        return found

    views = np.array([encoder.roles[column].parent for column in columns])
    ranking = np.argsort(-information(np.full(len(views), -1), views), kind="stable")
    order, views = [columns[place] for place in ranking], views[ranking]
    child_cells = [encoder.views[encoder.roles[column].child].size * classes for column in order]
    parent_sizes = sizes[views].tolist()

    hubs, room = [], MAX_PAIR_CELLS // (2 if model == "auto" else 1)
    for place, size in enumerate(parent_sizes[: _HUBS.get(model, 0)]):
        if (cells := size * (sum(child_cells) - child_cells[place])) <= room:
            hubs.append(order[place])
            room -= cells
    room += MAX_PAIR_CELLS // 2 * (model == "auto")

    parents: list[list[int]] = [[] for _ in order]
    if model in _DEPTHS and (model != "auto" or total >= _ROWS_PER_COLUMN * len(order)):
        later, earlier = np.tril_indices(len(order), -1, min(len(order), _CANDIDATES))
        links = np.full((len(order), min(len(order), _CANDIDATES)), -np.inf)
        links[later, earlier] = information(views[earlier], views[later]) if len(later) else 0
        wishes = _tree(links) if model == "tan" else _closest(links)
        parents = _within(wishes, _DEPTHS[model], child_cells, parent_sizes, room, total)
    chosen = tuple(tuple(order[place] for place in places) for places in parents)
    return Structure(tuple(order), chosen, tuple(hubs))


def _closest(links: Array) -> list[list[int]]:
    """For each column, the earlier ones, the closest first."""
    ranked = np.argsort(-links, axis=1, kind="stable").tolist()
    return [places[:own] for own, places in enumerate(ranked)]


def _tree(links: Array) -> list[list[int]]:
    """Each column's parent in the heaviest spanning tree, by Prim's method."""
    size, candidates = links.shape
    is_outside, nearest = np.ones(size, bool), np.zeros(size, np.int64)
    strengths, newest = np.full(size, -np.inf), 0
    for _ in range(size - 1):
        is_outside[newest] = False
        offers = links[:, newest].copy() if newest < candidates else np.full(size, -np.inf)
        offers[:candidates] = np.maximum(offers[:candidates], links[newest])
        is_better = is_outside & (offers > strengths)
        strengths[is_better], nearest[is_better] = offers[is_better], newest
        newest = int(np.where(is_outside, strengths, -np.inf).argmax())
    return [[], *nearest[1:, None].tolist()]


def _within(
    wishes: list[list[int]], depth: int, cells: list[int], sizes: list[int], room: int, rows: float
) -> list[list[int]]:
    """Give every column one parent before any gets a second, while their tables have room."""
    parents: list[list[int]] = [[] for _ in wishes]
    cells = list(cells)
    for level in range(depth):
        most = max(_CELLS_PER_ROW * rows, 1 << 12) if level else math.inf
        for place, wished in enumerate(wishes):
            fitting = (
                parent
                for parent in wished
                if parent not in parents[place] and cells[place] * sizes[parent] <= min(most, room)
            )
            if (parent := next(fitting, None)) is not None:
                parents[place].append(parent)
                cells[place] *= sizes[parent]
                room -= cells[place]
    return parents


@kernel(microseconds=0.5)
def _measure(
    _rows: Array,
    rows: Counted,
    sizes: Array,
    firsts: Array,
    seconds: Array,
    classes: int,
    cells: Array,
    found: Array,
) -> None:
    """The mutual information of pairs of views given the class, in nats over all rows.

    A first view of -1 asks for that of the second with the class.
    """
    slots, labels, weights = rows
    for pair in range(len(found)):
        first, second = firsts[pair], seconds[pair]
        groups, height = (classes, sizes[first]) if first >= 0 else (1, classes)
        width = sizes[second] + 1  # each table has its totals along two edges
        area = (height + 1) * width
        for cell in range(groups * area):
            cells[cell] = 0.0
        for row in range(len(labels)):
            start = (
                labels[row] * area + slots[first, row] * width
                if first >= 0
                else labels[row] * width
            )
            cells[u64(start + slots[second, row])] += weights[row]
        found[pair] = 0.0
        for group in range(groups):
            found[pair] += _information(cells, group * area, height, width - 1)


@helper
def _information(cells: Array, start: int, height: int, width: int) -> float:
    """Less what chance alone would give, so that having many values is no merit."""
    bottom, total = start + height * (width + 1), 0.0
    for row in range(height):
        first = start + row * (width + 1)
        for column in range(width):
            cells[first + width] += cells[first + column]
            cells[bottom + column] += cells[first + column]
        total += cells[first + width]
    found, filled_rows, filled_columns = 0.0, 0, 0
    for row in range(height):
        first = start + row * (width + 1)
        filled_rows += cells[first + width] > 0
        for column in range(width):
            count = cells[first + column]
            if count > 0:
                ratio = count * total / (cells[first + width] * cells[bottom + column])
                found += count * math.log(ratio)
    for column in range(width):
        filled_columns += cells[bottom + column] > 0
    return found - max(0, filled_rows - 1) * max(0, filled_columns - 1) / 2
