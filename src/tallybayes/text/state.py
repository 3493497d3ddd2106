"""Everything about a text model that adds up."""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, is_among, run_offsets
from tallybayes.core.counts import Counts
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, check_total_weight, places, union
from tallybayes.tokens.vocabulary import Vocabulary

# Counts are whole multiples of 1 / UNIT, which makes adding and subtracting exact in any order.
UNIT = 1 << 20


def check_volume(volume: float) -> None:
    if volume >= 1 << 62:
        raise Error("the texts, times their sample weights, hold more words than can be counted")


class Totals(NamedTuple):
    """One int64 for each class."""

    documents: Array  # their sample weights, times UNIT
    amounts: Array  # the most that its documents can have added to one feature
    volumes: Array  # the sum of its cells


class TextCounts(NamedTuple):
    """The counts of some documents. Equal documents give equal arrays, however they came."""

    classes: Classes
    totals: Totals
    cells: Counts
    vocabulary: Vocabulary
    # The documents with each feature, where cells do not tell and a ``min_count`` has to know.
    support: Counts = Counts.allocate(0)

    @classmethod
    def empty(cls, classes: Classes = ()) -> "TextCounts":
        totals = Totals(*np.zeros((len(Totals._fields), len(classes)), np.int64))
        return cls(classes, totals, Counts.allocate(0), Vocabulary.allocate(0))

    @property
    def class_documents(self) -> Array:
        return self.totals.documents / UNIT

    @property
    def documents(self) -> float:
        return float(self.class_documents.sum())

    @property
    def features(self) -> int:
        keys = self.cells.keys
        return int(np.count_nonzero(keys[1:] != keys[:-1])) + bool(len(keys))

    @property
    def is_pruned(self) -> bool:
        """Whether features have been dropped, which leaves the totals as they were."""
        return bool(self.cells.values.sum() != self.totals.volumes.sum())

    def plus(self, other: "TextCounts") -> "TextCounts":
        if not (self.classes and other.classes):
            return self if self.classes else other
        check_total_weight(self.documents + other.documents)
        check_volume(sum(part.totals.volumes.sum(dtype=float) for part in (self, other)))
        classes = union(self.classes, other.classes)
        left, right = self._under(classes), other._under(classes)
        totals = Totals(*np.add(left.totals, right.totals))
        vocabulary = left.vocabulary.plus(right.vocabulary)
        cells, support = left.cells.plus(right.cells), left.support.plus(right.support)
        return TextCounts(classes, totals, cells, vocabulary, support)

    def minus(
        self, other: "TextCounts", *, once: bool = False, keep_classes: bool = False
    ) -> "TextCounts":
        """Take documents out, with the words and the classes that only they had.

        ``once`` says that a document counts a feature at most once.
        """
        union(self.classes, other.classes)  # labels of another type are an error of their own
        other = other._under(self.classes)
        totals = Totals(*np.subtract(self.totals, other.totals))
        cells = self.cells.plus(other.cells, sign=-1)
        if self.is_pruned:  # only roughly, then, as for calibrating
            cells = cells.select(cells.values > 0)
        impossible = (np.array(totals) < 0).any(axis=0)
        impossible |= (totals.amounts > 0) & (totals.documents == 0)
        impossible |= once & (totals.amounts > totals.documents)
        # No feature can have been in more documents than its class has left.
        out_of_range = (cells.values < 0) | (cells.values > totals.amounts[cells.classes])
        impossible[cells.classes[out_of_range]] = True
        if impossible.any() and not self.is_pruned:
            label = self.classes[impossible.argmax()]
            raise Error(f"cannot unlearn: not all of these texts were learned as {label!r}")
        kept = (totals.documents > 0) | (other.totals.documents == 0) | keep_classes
        return TextCounts(
            tuple(label for label, stays in zip(self.classes, kept, strict=True) if stays),
            Totals(*np.array(totals)[:, kept]),
            cells.renumber(np.cumsum(kept) - 1),
            self.vocabulary.among(cells.keys),
            self.support.plus(other.support, sign=-1),
        )

    def among(self, keys: Array) -> "TextCounts":
        """Only the cells of these features. The totals stay."""
        keys = np.sort(keys)
        keys = keys[run_offsets(keys)[:-1]]
        return self._replace(cells=self.cells.among(keys), support=self.support.among(keys))

    def frequent(self, min_count: int) -> "TextCounts":
        """Only the cells of features that occur so often over all classes. The totals stay."""
        if min_count == 1 or not self.cells.size:
            return self
        keys, _, values = self.support if self.support.size else self.cells
        starts = run_offsets(keys)[:-1]
        common = keys[starts[np.add.reduceat(values, starts) >= min_count * UNIT]]
        return self._replace(cells=self.cells.select(is_among(self.cells.keys, common)))

    def _under(self, classes: Classes) -> "TextCounts":
        """The same counts, numbered by a longer list of classes."""
        numbers = places(self.classes, classes)
        totals = np.zeros((len(Totals._fields), len(classes)), np.int64)
        totals[:, numbers] = self.totals
        return self._replace(
            classes=classes, totals=Totals(*totals), cells=self.cells.renumber(numbers)
        )
