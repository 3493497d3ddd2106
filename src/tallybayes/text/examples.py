"""Labelled texts, a batch at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from tallybayes.core.arrays import Array, lengths_of, offsets_of, split_rows
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label, check_weights, encode_labels

# Counting a batch takes about five times its size in memory. A row counts for a few characters.
BATCH_CHARACTERS = 40_000_000
ROW_CHARACTERS = 32


class Examples(NamedTuple):
    """Texts with checked labels and weights."""

    texts: list[str]
    classes: Classes
    labels: Array  # places among the classes
    weights: Array

    @classmethod
    def of(cls, texts: list[str], labels: Sequence[Label], weights: Any = None) -> "Examples":
        if len(texts) != len(labels):
            raise Error(f"there are {len(texts):,} texts but {len(labels):,} labels")
        return cls(texts, *encode_labels(labels), check_weights(weights, len(texts)))

    @classmethod
    def join(cls, batches: Sequence["Examples"]) -> "Examples":
        if len(batches) == 1:
            return batches[0]
        return cls.of(
            [text for batch in batches for text in batch.texts],
            [batch.classes[label] for batch in batches for label in batch.labels.tolist()],
            [weight for batch in batches for weight in batch.weights.tolist()],
        )

    @property
    def inputs(self) -> list[str]:
        return self.texts

    def select(self, rows: Array) -> "Examples":
        """These rows, under the same classes."""
        texts = [self.texts[row] for row in rows.tolist()]
        return Examples(texts, self.classes, self.labels[rows], self.weights[rows])

    def batches(self) -> Iterator["Examples"]:
        """The same rows, in pieces small enough to count at once."""
        sizes = lengths_of(self.texts) + ROW_CHARACTERS
        for rows in split_rows(offsets_of(sizes), BATCH_CHARACTERS):
            yield Examples(self.texts[rows], self.classes, self.labels[rows], self.weights[rows])
