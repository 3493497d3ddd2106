"""Scoring rows. A scorer is derived from counts, and never changes.

A row's logits are the log prior, plus the biases, plus each *term* times its weight. The terms
are those of the count tables, then AODE's, the three for numbers, one for each column of
categories (for its rare values) and one for each column of text.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.tables.encoding import Encoded
from tallybayes.tables.layout import Uses
from tallybayes.tables.members import gaussians
from tallybayes.tables.members.densities import Bells, kernel_logs
from tallybayes.tables.members.factors import Factors
from tallybayes.tables.members.own import Own
from tallybayes.tables.members.rare import Rare
from tallybayes.tables.members.texts import Texts
from tallybayes.tables.spec import TableSpec
from tallybayes.tables.state import TableCounts
from tallybayes.tables.vocabulary import Vocabulary

# Imaginary rows for each value, over all classes.
_IMAGINARY_ROWS = 2.0
# A thread's share of rows has about so many sums, which stay in the cache.
_CHUNK_SUMS = 1 << 16
_LEAST_CHUNK_ROWS, _MOST_CHUNK_ROWS = 64, 4096
# Before its weights are fitted, the blend is AODE at half strength, which suits a handful of rows.
_USUAL_STRENGTH = 0.5
# The penalty's weights. A column's term with parents is the likeliest to have been chosen on noise.
_STIFFNESS = 10.0
_DEEP_STIFFNESS = 50.0


class Terms(NamedTuple):
    """Where each kind of term stands among the weights. The count tables' come first."""

    hubs: int
    numbers: int
    rare: int
    texts: int
    size: int

    @classmethod
    def of(cls, spec: TableSpec) -> "Terms":
        hubs = spec.layout.terms
        rare = hubs + 1 + gaussians.TERMS
        texts = rare + len(spec.encoder.categories)
        return cls(hubs, hubs + 1, rare, texts, texts + len(spec.encoder.texts))


def usual_weights(spec: TableSpec) -> tuple[Array, Array]:
    """The weights before any are fitted, and how firmly a fit holds to each."""
    terms, layout = Terms.of(spec), spec.layout
    weights, stiffness = np.ones(terms.size), np.full(terms.size, _STIFFNESS)
    if spec.settings.is_blend:
        weights[: terms.rare] = 0
        weights[terms.hubs if layout.hubs else 0] = _USUAL_STRENGTH
        weights[terms.rare : terms.texts] = _USUAL_STRENGTH
        stiffness[layout.deep_terms] = _DEEP_STIFFNESS
    return weights, stiffness


class Weighted(NamedTuple):
    """Weights, with those of the count tables folded so that each table is read once."""

    weights: Array
    uses: Uses
    sums: int


class Scorer:
    def __init__(self, spec: TableSpec, counts: TableCounts, n_jobs: int | None = None) -> None:
        settings, encoder, classes = spec.settings, spec.encoder, len(counts.classes)
        self._layout, self._terms, self._classes = spec.layout, Terms.of(spec), classes
        if settings.alpha is None:
            imaginary = np.full(classes, _IMAGINARY_ROWS / np.count_nonzero(counts.sizes))
        else:
            imaginary = np.full(classes, settings.alpha)
        rare_values = [len(rare.values) for rare in counts.rare]
        self.factors = Factors(spec, counts.cells, rare_values, imaginary, n_jobs)
        self.rare = [Rare(rare.counts, imaginary) if rare.values else None for rare in counts.rare]
        self.texts = [Texts(text) for text in counts.texts]
        self.vocabularies = [
            Vocabulary(column.common, rare.values)
            for column, rare in zip(encoder.categories.values(), counts.rare, strict=True)
        ]
        self.bells = self._gaussians = None
        if encoder.numbers and settings.is_blend:
            correlated = spec.correlated_numbers
            self._gaussians = gaussians.Gaussians(counts.products, counts.sizes, correlated)
        elif encoder.numbers and settings.numeric == "gaussian":
            self.bells = Bells(counts.powers, settings.ddof or 0)
        elif settings.numeric == "kernel":
            for at, column in encoder.numbers.items():
                cells = spec.layout.root(encoder.roles[at].child)
                self.factors.logs[cells] = kernel_logs(counts.cells[cells], np.array(column.cuts))

    def chunks(self, rows: int) -> list[slice]:
        """Shares for threads, which do not depend on how many threads there are."""
        self.factors.expect(rows)
        step = max(_LEAST_CHUNK_ROWS, _CHUNK_SUMS // (self._classes * (self._layout.hubs + 1)))
        step = min(step, _MOST_CHUNK_ROWS)
        step = -(-rows // -(-rows // step)) if rows else step  # even shares
        return [slice(start, start + step) for start in range(0, max(1, rows), step)]

    def weighted(self, weights: Array) -> Weighted:
        with_hubs = bool(weights[self._terms.hubs])
        uses = self._layout.folded(weights, with_hubs)
        return Weighted(weights, uses, 1 + self._layout.hubs * with_hubs)

    def evidence(self, rows: Encoded, weighted: Weighted) -> Array:
        """By row and class: the sum of the terms times their weights."""
        sums = self.factors.sums(rows.slots, weighted.uses, weighted.sums)
        total = sums[0]
        for place, term in self._other_terms(rows, sums[1:], None):
            total += weighted.weights[place] * term
        return total

    def terms(self, rows: Encoded, own: Own | None) -> Iterator[tuple[int, Array]]:
        """Runs of terms, by term, row and class, each with its place among the weights."""
        layout = self._layout
        sums = self.factors.sums(rows.slots, layout.uses, layout.terms + layout.hubs, own)
        yield 0, sums[: layout.terms]
        for place, term in self._other_terms(rows, sums[layout.terms :], own):
            yield place, term[None]

    def present_terms(self) -> Array:
        """The places of the terms that are not always 0."""
        is_present = np.ones(self._terms.size, bool)
        is_present[self._terms.hubs] = self._layout.hubs
        numbers = gaussians.TERMS if self._gaussians else bool(self.bells)
        is_present[self._terms.numbers + numbers : self._terms.rare] = False
        is_present[self._terms.rare : self._terms.texts] = [bool(rare) for rare in self.rare]
        return np.flatnonzero(is_present)

    def _other_terms(
        self, rows: Encoded, hubs: Array, own: Own | None
    ) -> Iterator[tuple[int, Array]]:
        places = self._terms
        if len(hubs):  # AODE: the mean of the hubs' likelihoods
            hubs -= (highest := hubs.max(axis=0))
            yield places.hubs, highest + np.log(np.exp(hubs, out=hubs).mean(axis=0))
        if self._gaussians:
            yield from enumerate(self._gaussians.terms(rows.numbers, own), places.numbers)
        if self.bells:
            yield places.numbers, self.bells.term(rows.numbers)
        for place, (rare, found) in enumerate(zip(self.rare, rows.rare, strict=True), places.rare):
            if rare:
                yield place, rare.term(found, own)
        for place, pair in enumerate(zip(self.texts, rows.texts, strict=True), places.texts):
            yield place, pair[0].term(pair[1], own)
