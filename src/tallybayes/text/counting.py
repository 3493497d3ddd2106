"""From labelled texts to counts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.kernels import kernel, u64
from tallybayes.core.tally import Tally
from tallybayes.core.threads import parallel_map
from tallybayes.text.examples import Examples
from tallybayes.text.pruning import within_budget
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import UNIT, TextCounts, check_volume
from tallybayes.tokens.chunks import chunks_of
from tallybayes.tokens.keys import token_key
from tallybayes.tokens.vocabulary import Notes, Vocabulary, seen_table


class Rows(NamedTuple):
    """What counting found out about each row."""

    fingerprints: Array  # equal for texts with the same features
    lengths: Array  # the number of features
    amounts: Array  # what the row adds to each of them


def count_batch(examples: Examples, spec: TextSpec, n_jobs: int | None) -> tuple[TextCounts, Rows]:
    texts, classes, labels, weights = examples
    # A row without weight must leave no trace, not even its words.
    if not weights.all():
        texts = [text if weight else "" for text, weight in zip(texts, weights, strict=True)]
    size, tokenizer, kind = sum(map(len, texts)), spec.tokenizer, spec.counted_features
    tallies = [Tally(kind.most_features(size, len(texts))) for _ in range(1 + spec.needs_support)]
    fingerprints, lengths = np.empty(len(texts), np.uint64), np.empty(len(texts), np.int64)
    seen = seen_table(size)

    def read(rows: slice) -> Vocabulary:
        packed = tokenizer.pack(texts[rows])
        notes = Notes.allocate(seen, len(packed.codes))
        keys, offsets = kind.extract(packed, tokenizer.rules, notes)
        for tally in tallies:
            tally.add(keys, offsets, rows.start)
        _describe(keys, offsets, fingerprints[rows], lengths[rows])
        return notes.written()

    vocabulary = Vocabulary.union(parallel_map(read, chunks_of(texts), n_jobs))
    documents = _whole(UNIT * weights)
    amounts = documents if spec.textbook else _whole(document_amounts(lengths) * weights)
    check_volume((amounts * lengths.astype(float)).sum())
    repeats = lengths > 0 if spec.counts_once else lengths
    totals = TextCounts.empty(classes).totals
    np.add.at(totals.documents, labels, documents)
    np.add.at(totals.amounts, labels, amounts * repeats)
    np.add.at(totals.volumes, labels, amounts * lengths)
    counts = TextCounts(classes, totals, tallies[0].counts(labels, amounts, n_jobs), vocabulary)
    if spec.needs_support:
        support = tallies[1].counts(np.zeros_like(labels), documents, n_jobs)
        counts = counts._replace(support=support)
    return counts, Rows(fingerprints, lengths, amounts)


def fingerprints_of(texts: Sequence[str], n_jobs: int | None) -> Array:
    """Equal for texts that differ only in letter case, spacing or Unicode form."""
    fingerprints, lengths = np.empty(len(texts), np.uint64), np.empty(len(texts), np.int64)
    features = TextSpec.checked().features

    def describe(rows: slice) -> None:
        keys, offsets = features(texts[rows])
        _describe(keys, offsets, fingerprints[rows], lengths[rows])

    parallel_map(describe, chunks_of(texts), n_jobs)
    return fingerprints


def document_amounts(lengths: Array) -> Array:
    """UNIT · L^-0.75 for L features, so that a long document does not outvote many short ones."""
    # Square roots, unlike powers, round alike on every platform.
    root = np.sqrt(np.maximum(lengths, 1))
    return np.where(lengths, np.rint(UNIT / (root * np.sqrt(root))), 0)


def add_all(parts: Iterable[TextCounts], budget: int | None = None) -> TextCounts:
    """Sum counts in a balanced tree, so that a long stream is not re-read at every batch.

    With a ``budget``, the sum has at most that many features, and twice as many on the way.
    """
    stack = [TextCounts.empty()]
    for part in parts:
        stack.append(part)
        while len(stack) > 1 and 2 * stack[-1].cells.size >= stack[-2].cells.size:
            stack[-2:] = [stack[-2].plus(stack[-1])]
            if budget and len(stack) == 1:
                stack[0] = within_budget(stack[0], budget)
    while len(stack) > 1:
        stack[-2:] = [stack[-2].plus(stack[-1])]
    return within_budget(stack[0], budget) if budget else stack[0]


def _whole(values: Array) -> Array:
    """Round, but never to nothing."""
    return np.maximum(np.rint(values), values > 0).astype(np.int64)


@kernel(microseconds=0.15)
def _describe(keys: Array, offsets: Array, fingerprints: Array, lengths: Array) -> None:
    for row in range(len(lengths)):
        total = u64(0)
        for index in range(offsets[row], offsets[row + 1]):
            # Keys of pairs are linear in their tokens, so a plain sum would ignore word order.
            total = u64(total + token_key(keys[u64(index)]))
        fingerprints[row] = total
        lengths[row] = offsets[row + 1] - offsets[row]
