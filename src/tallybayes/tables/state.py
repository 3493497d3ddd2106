"""Everything about a table model that adds up."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, places, union
from tallybayes.core.limits import FEATURE_BUDGET, MAX_TABLE_ROWS
from tallybayes.core.threads import one_blas_thread
from tallybayes.tables.data.examples import TableExamples
from tallybayes.tables.encoding import Encoded, Strays
from tallybayes.tables.members.counting import count_slots
from tallybayes.tables.members.gaussians import Products
from tallybayes.tables.members.powers import Powers
from tallybayes.tables.members.rare import RareCounts
from tallybayes.tables.members.texts import count_texts
from tallybayes.tables.spec import TableSpec
from tallybayes.text.pruning import within_budget
from tallybayes.text.state import TextCounts


class TableCounts(NamedTuple):
    """The counts of some rows. The last axis of every array is the class."""

    classes: Classes
    sizes: Array  # the weight of each class's rows
    cells: Array  # of all the tables in the spec's layout
    products: Products  # for the blend
    powers: Powers  # for the naive model's bell curves
    rare: tuple[RareCounts, ...]  # for each column of categories
    texts: tuple[TextCounts, ...]  # for each column of text

    @classmethod
    def empty(cls, spec: TableSpec, classes: Classes = ()) -> "TableCounts":
        encoder, size = spec.encoder, len(classes)
        numbers = np.empty((len(encoder.numbers) * encoder.keeps_numbers, 0))
        return cls(
            classes,
            np.zeros(size),
            np.zeros((spec.layout.size, size)),
            *_count_numbers(spec, numbers, np.empty(0, np.uint16), np.empty(0), size, 1),
            (RareCounts((), np.zeros((0, size))),) * len(encoder.categories),
            (TextCounts.empty(classes),) * len(encoder.texts),
        )

    @property
    def class_documents(self) -> Array:
        return self.sizes

    @property
    def documents(self) -> float:
        return float(self.sizes.sum())

    def plus(self, other: "TableCounts") -> "TableCounts":
        if not (self.classes and other.classes):
            return self if self.classes else other
        classes = union(self.classes, other.classes)
        left, right = self.under(classes), other.under(classes)
        texts = tuple(map(_text_sum, left.texts, right.texts))
        return left._combined(right, 1, left.cells + right.cells)._replace(texts=texts)

    def minus(self, other: "TableCounts", *, keep_classes: bool = False) -> "TableCounts":
        """Take rows out, with the categories and the classes that only they had."""
        union(self.classes, other.classes)  # labels of another type are an error of their own
        other = other.under(self.classes)
        left = self._combined(other, -1, self.cells - other.cells)
        impossible = (left.sizes < 0) | ~left.powers.is_possible
        for counts in (left.cells, *(rare.counts for rare in left.rare)):
            impossible |= (counts.min(axis=0, initial=0) < 0) | (
                counts.max(axis=0, initial=0) > left.sizes
            )
        if impossible.any():
            label = self.classes[impossible.argmax()]
            raise Error(f"cannot unlearn: not all of these rows were learned as {label!r}")
        texts = (
            mine.minus(its, once=True, keep_classes=keep_classes)
            for mine, its in zip(self.texts, other.texts, strict=True)
        )
        left = left._replace(texts=tuple(texts))
        if (kept := (left.sizes > 0) | (other.sizes == 0) | keep_classes).all():
            return left
        classes = tuple(label for label, stays in zip(self.classes, kept, strict=True) if stays)
        return left._mapped(classes, lambda array: np.ascontiguousarray(array[..., kept]))

    def under(self, classes: Classes) -> "TableCounts":
        """The same counts, numbered by a longer list of classes."""
        if classes == self.classes:
            return self
        numbers = places(self.classes, classes)

        def widened(array: Array) -> Array:
            wide = np.zeros((*array.shape[:-1], len(classes)))
            wide[..., numbers] = array
            return wide

        texts = tuple(text.plus(TextCounts.empty(classes)) for text in self.texts)
        return self._mapped(classes, widened)._replace(texts=texts)

    def _mapped(self, classes: Classes, change: Callable[[Array], Array]) -> "TableCounts":
        return TableCounts(
            classes,
            change(self.sizes),
            change(self.cells),
            Products(*map(change, self.products)),
            Powers(*map(change, self.powers)),
            tuple(RareCounts(rare.values, change(rare.counts)) for rare in self.rare),
            self.texts,
        )

    def _combined(self, other: "TableCounts", sign: int, cells: Array) -> "TableCounts":
        """All but the texts, for counts with the same classes."""
        if (sizes := self.sizes + sign * other.sizes).sum() > MAX_TABLE_ROWS:
            raise Error(f"the rows weigh more in all than the limit of {MAX_TABLE_ROWS:,}")
        products = (a + sign * b for a, b in zip(self.products, other.products, strict=True))
        return self._replace(
            sizes=sizes,
            cells=cells,
            products=Products(*products),
            powers=self.powers.plus(other.powers, sign) if self.powers.counts.size else self.powers,
            rare=tuple(a.plus(b, sign) for a, b in zip(self.rare, other.rare, strict=True)),
        )


def count_all(
    spec: TableSpec,
    batches: Iterable[TableExamples],
    n_jobs: int | None,
    strays: Strays | None = None,
) -> TableCounts:
    total, encoder = TableCounts.empty(spec), spec.encoder
    for batch in batches:
        for piece in batch._replace(inputs=encoder.matched(batch.inputs)).pieces():
            total = add_encoded(
                spec, total, piece, encoder.encode(piece.inputs, None, n_jobs, strays), n_jobs
            )
    return total


def add_encoded(
    spec: TableSpec, total: TableCounts, examples: TableExamples, rows: Encoded, n_jobs: int | None
) -> TableCounts:
    """Add some rows. The cells of ``total``, by far its largest part, are changed in place."""
    classes = union(total.classes, examples.classes)
    total = total.under(classes) if total.classes else TableCounts.empty(spec, classes)
    _, _, labels, weights = examples.under(classes)
    count_slots(spec.layout, rows.slots, labels, weights, total.cells, n_jobs)
    rare = (
        RareCounts.of(tuple(vocabulary.rare), found, labels, weights, len(classes))
        for vocabulary, found in zip(rows.vocabularies, rows.rare, strict=True)
    )
    more = TableCounts(
        classes,
        np.bincount(labels, weights, len(classes)),
        total.cells,
        *_count_numbers(spec, rows.numbers, labels, weights, len(classes), n_jobs),
        tuple(rare),
        (),
    )
    texts = (
        _text_sum(before, count_texts(cells, classes, labels, weights, n_jobs))
        for before, cells in zip(total.texts, rows.texts, strict=True)
    )
    return total._combined(more, 1, total.cells)._replace(texts=tuple(texts))


def _text_sum(left: TextCounts, right: TextCounts) -> TextCounts:
    return within_budget(left.plus(right), FEATURE_BUDGET)


def _count_numbers(
    spec: TableSpec, numbers: Array, labels: Array, weights: Array, classes: int, n_jobs: int | None
) -> tuple[Products, Powers]:
    blended, naive = (numbers, numbers[:0]) if spec.settings.is_blend else (numbers[:0], numbers)
    with one_blas_thread():
        products = Products.of(blended, spec.correlated_numbers, labels, weights, classes)
    return products, Powers.of(naive, labels, weights, classes, n_jobs)
