"""Where each count table lies in one array of cells, and which terms it serves.

A table counts the slots of a *child* view by class, in each *context*: a choice of slots for the
child's parents. It refines its *base*, the table that lacks its last parent. Tables are listed
depth first, so a table's base is the last one before it that is one level up.
"""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, offsets_of
from tallybayes.core.kernels import helper, u64
from tallybayes.tables.encoding import Encoder
from tallybayes.tables.settings import Settings
from tallybayes.tables.structure import Structure

MAX_DEPTH = 4
# In a wide table, only the most telling columns get weights of their own.
_FEATURED_COLUMNS = 128
_SHALLOW_DEPTH = 2
_SHARES = 8  # for threads to take


class Tables(NamedTuple):
    children: Array  # the view that each table counts
    parents: Array  # the view of its last parent
    depths: Array
    bases: Array
    cells: Array  # offsets of each table's cells. Cell 0 is in none: it stands for no evidence
    contexts: Array  # offsets of each table's contexts
    sizes: Array  # the number of slots, by view
    slots: Array  # offsets of each view's slots


class Uses(NamedTuple):
    """The sums that each table's logarithms are added to, and with what weight."""

    offsets: Array  # by table
    sums: Array
    weights: Array


class Layout:
    """The sums are first the linear terms, and then one for each hub."""

    def __init__(self, settings: Settings, encoder: Encoder, structure: Structure) -> None:
        roles, order = encoder.roles, structure.order
        chains = {
            column: (roles[column].child, *(roles[parent].parent for parent in parents))
            for column, parents in zip(order, structure.parents, strict=True)
        }
        # A table is named by its views: the child, and then the parents.
        terms: list[list[tuple[int, ...]]] = [list(chains.values())]
        self.deep_terms = slice(0)
        if settings.is_blend:
            featured = order[:_FEATURED_COLUMNS]
            terms = [
                [(roles[column].fine,) for column in order],
                [chain[: _SHALLOW_DEPTH + 1] for chain in chains.values()],
                *terms,
            ]
            views = {view for column in featured for view in roles[column][2:]}
            terms += [[(view,)] for view in sorted(views)]
            shallow = len(terms)
            terms += [[chains[column]] for column in featured if len(chains[column]) > 1]
            self.deep_terms = slice(shallow, len(terms))
        elif structure.hubs:
            terms = [[]]
        hubs = [
            [
                (roles[at].child,) if at == hub else (roles[at].child, roles[hub].parent)
                for at in order
            ]
            for hub in structure.hubs
        ]
        self.terms, self.hubs = len(terms), len(hubs)

        served = defaultdict(list)
        for number, names in enumerate(terms + hubs):
            for name in names:
                served[name].append(number)
        roots = {(view,) for column in order for view in roles[column][1:]}
        names = sorted(roots | {name[: n + 1] for name in served for n in range(len(name))})
        self.places = {name: place for place, name in enumerate(names)}
        self.tables = _tables(self.places, [view.size for view in encoder.views])
        sums = np.array([number for name in names for number in served.get(name, ())], np.int64)
        lengths = np.array([len(served.get(name, ())) for name in names], np.int64)
        self.uses = Uses(offsets_of(lengths), sums, np.ones(len(sums)))

    @property
    def size(self) -> int:
        return int(self.tables.cells[-1])

    def root(self, view: int) -> slice:
        """The cells of a view without parents."""
        place = self.places[view,]
        return slice(*self.tables.cells[place : place + 2].tolist())

    def shares(self) -> list[tuple[int, int]]:
        """Ranges of tables that do not depend on each other."""
        roots = np.flatnonzero(self.tables.depths == 0)
        starts = roots[:: -(-len(roots) // _SHARES) or 1].tolist()
        return list(pairwise([*starts, len(self.tables.depths)]))

    def folded(self, weights: Array, with_hubs: bool) -> Uses:
        """All linear terms, times their weights, as sum 0. Any hubs follow it."""
        offsets, sums, _ = self.uses
        tables = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        is_hub = sums >= self.terms
        linear = np.bincount(tables[~is_hub], weights[sums[~is_hub]], len(offsets) - 1)
        weighed, is_hub = np.flatnonzero(linear), is_hub & with_hubs
        tables = np.concatenate([weighed, tables[is_hub]])
        order = np.argsort(tables, kind="stable")
        return Uses(
            offsets_of(np.bincount(tables, minlength=len(offsets) - 1)),
            np.concatenate([np.zeros_like(weighed), sums[is_hub] - self.terms + 1])[order],
            np.concatenate([linear[weighed], np.ones(is_hub.sum())])[order],
        )


def _tables(places: dict[tuple[int, ...], int], sizes: list[int]) -> Tables:
    rows: list[tuple[int, ...]] = []
    for name in places:
        base = places.get(name[:-1], -1)
        contexts = rows[base][4] * sizes[name[-1]] if base >= 0 else 1
        rows.append((name[0], name[-1], len(name) - 1, base, contexts))
    children, parents, depths, bases, counts = np.array(rows, np.int64).reshape(-1, 5).T.copy()
    widths = np.array(sizes, np.int64)
    cells = offsets_of(counts * widths[children]) + 1
    return Tables(
        children, parents, depths, bases, cells, offsets_of(counts), widths, offsets_of(widths)
    )


class Found(NamedTuple):
    """Where rows fall in the latest table of each depth."""

    contexts: Array  # -1 where the child or a parent says nothing
    cells: Array  # in that case, the cell in the base

    @classmethod
    def allocate(cls, rows: int) -> "Found":
        return cls(*np.empty((2, MAX_DEPTH + 1, rows), np.int32))


@helper
def locate(tables: Tables, table: int, slots: Array, start: int, rows: int, found: Found) -> None:
    """Find ``rows`` rows from ``start`` on, which have been located in the table's base."""
    depth, child, parent = tables.depths[table], tables.children[table], tables.parents[table]
    first, width, values = tables.cells[table], tables.sizes[child], tables.sizes[parent]
    if depth == 0:
        for row in range(rows):
            slot = slots[child, u64(start + row)]
            found.contexts[0, row] = min(slot, 0)
            found.cells[0, row] = first + slot if slot >= 0 else 0
        return
    for row in range(rows):
        slot, value = slots[child, u64(start + row)], slots[parent, u64(start + row)]
        before, fallback = found.contexts[depth - 1, row], found.cells[depth - 1, row]
        is_known, context = (before | value) >= 0, before * values + value
        found.contexts[depth, row] = context if is_known else -1
        found.cells[depth, row] = first + context * width + slot if is_known else fallback
