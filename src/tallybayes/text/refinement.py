"""``refine=True``: a linear SVM on naive Bayes log ratios, after Wang and Manning (2012).

Unlike counts, its weights do not add up, so a refined model cannot learn, unlearn or merge.
"""

from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array, offsets_of
from tallybayes.core.index import LOOKAHEAD
from tallybayes.core.kernels import helper, kernel, prefetch, u64
from tallybayes.core.threads import parallel_map
from tallybayes.core.weights import Cells
from tallybayes.text.evidence import PSEUDO_DOCUMENTS, Evidence
from tallybayes.text.examples import Examples
from tallybayes.tokens.chunks import chunks_of
from tallybayes.tokens.tokenizer import Tokenizer

_COST = 3.0  # the SVM's C
_BIAS_SQUARED = 0.1  # of the constant feature that stands for the intercept
_PASSES = 5
_SEED = 0


class Refinement(NamedTuple):
    """One margin for each class: its weights, damped like any score, plus its intercept."""

    weights: Cells
    intercepts: Array


class _Matrix(NamedTuple):
    features: Array  # numbered in order of key
    offsets: Array


def refine(
    examples: Examples, evidence: Evidence, tokenizer: Tokenizer, n_jobs: int | None
) -> Refinement:
    """Train each class against the rest. Every row must have been counted in ``evidence``."""
    classes, bounds = len(examples.classes), evidence.index.offsets
    matrix = _matrix(examples.texts, evidence, tokenizer, n_jobs)
    documents = Cells(bounds, evidence.cells.classes, evidence.documents())
    totals = documents.times(np.ones(classes))
    shuffler = np.random.RandomState(_SEED)  # unlike a Generator's, its stream is frozen
    orders = np.concatenate([shuffler.permutation(len(examples.texts)) for _ in range(_PASSES)])

    def train(label: int) -> tuple[Array, Array, float]:
        ratios = _log_odds_ratios(documents.column(label), totals, max(2, evidence.live_classes))
        signs = np.where(examples.labels == label, 1.0, -1.0)
        weights, intercept = _train_svm(matrix, ratios, signs, examples.weights, orders)
        features = np.flatnonzero(weights).astype(np.uint32)
        return features, weights[features], intercept

    # Of two classes, the first one's margin is minus the second's.
    labels, factor = ([1], 2) if classes == 2 else (list(range(classes)), 1)
    features, weights, fitted = zip(*parallel_map(train, labels, n_jobs), strict=True)
    intercepts = np.zeros(classes)
    intercepts[labels] = factor * np.array(fitted)
    return Refinement(_by_feature(len(totals), labels, features, weights, factor), intercepts)


def _matrix(
    texts: list[str], evidence: Evidence, tokenizer: Tokenizer, n_jobs: int | None
) -> _Matrix:
    index = evidence.index
    numbers = index.by_slot(np.arange(len(index.slots)), np.uint32)

    def read(rows: slice) -> tuple[Array, Array]:
        keys, offsets = tokenizer.features(texts[rows])
        slots = index.find(keys)
        if (rare := np.flatnonzero(slots == index.unknown)).size:  # below the ``min_count``
            slots, offsets = np.delete(slots, rare), offsets - rare.searchsorted(offsets)
        return numbers.take(slots), np.diff(offsets)

    features, lengths = zip(*parallel_map(read, chunks_of(texts), n_jobs), strict=True)
    return _Matrix(np.concatenate(features), offsets_of(np.concatenate(lengths)))


def _log_odds_ratios(own: Array, totals: Array, classes: int) -> Array:
    """ln((K - 1) · q / (1 - q)), where q is a class's smoothed share of a feature."""
    share = own + PSEUDO_DOCUMENTS / classes
    return np.log((classes - 1) * share / (totals + PSEUDO_DOCUMENTS - share), dtype=np.float32)


def _train_svm(
    matrix: _Matrix, ratios: Array, signs: Array, weights: Array, orders: Array
) -> tuple[Array, float]:
    """Dual coordinate descent on the squared hinge loss (Hsieh and others, 2008)."""
    # A feature's weight times its ratio, and its squared ratio: side by side, in one cache line.
    pairs = np.zeros((len(ratios), 2), np.float32)
    np.square(ratios, out=pairs[:, 1])
    norms, scales = np.empty(len(signs)), 1 / np.sqrt(np.diff(matrix.offsets) + 1)
    _squared_norms(*matrix, pairs, norms)
    norms *= scales * scales
    to_unit_norm = 1 / (np.average(norms, weights=weights) or 1)
    rows = _Rows(
        signs, scales * np.sqrt(to_unit_norm), norms * to_unit_norm, 1 / (2 * _COST * weights)
    )
    intercept = _descend(*matrix, orders, rows, np.zeros(len(signs)), pairs)
    return pairs[:, 0] * np.float32(np.sqrt(to_unit_norm)), intercept


def _by_feature(
    size: int,
    labels: list[int],
    features: tuple[Array, ...],
    weights: tuple[Array, ...],
    factor: int,
) -> Cells:
    lengths = np.zeros(size, np.int64)
    for numbers in features:
        lengths[numbers] += 1
    offsets = offsets_of(lengths)
    cells = Cells(offsets, np.empty(offsets[-1], np.uint16), np.empty(offsets[-1], np.float32))
    free = offsets[:-1].copy()
    for label, numbers, values in zip(labels, features, weights, strict=True):
        places = free[numbers]
        cells.classes[places], cells.values[places] = label, factor * values
        free[numbers] = places + 1
    return cells


class _Rows(NamedTuple):
    signs: Array
    scales: Array
    squared_norms: Array
    ridges: Array


@kernel(microseconds=0.2)
def _squared_norms(features: Array, offsets: Array, pairs: Array, norms: Array) -> None:
    for row in range(len(norms)):
        norms[row] = _row_sum(features, offsets[row], offsets[row + 1], pairs, 1)


@helper
def _row_sum(features: Array, start: int, end: int, pairs: Array, column: int) -> float:
    total = 0.0
    for index in range(start, end):
        prefetch(pairs, 2 * features[u64(min(index + LOOKAHEAD, end - 1))])
        total += pairs[features[u64(index)], column]
    return total


@kernel(microseconds=2.5)
def _descend(
    features: Array, offsets: Array, orders: Array, rows: _Rows, duals: Array, pairs: Array
) -> float:
    intercept = 0.0
    for turn in range(len(orders)):
        row = orders[turn]
        start, end, sign, scale = offsets[row], offsets[row + 1], rows.signs[row], rows.scales[row]
        margin = scale * _row_sum(features, start, end, pairs, 0) + intercept
        gradient = sign * margin - 1 + rows.ridges[row] * duals[row]
        curvature = rows.squared_norms[row] + _BIAS_SQUARED + rows.ridges[row]
        change = max(-gradient / curvature, -duals[row])
        if change:
            duals[row] += change
            intercept += change * sign * _BIAS_SQUARED
            step = change * sign * scale
            for index in range(start, end):
                pairs[features[u64(index)], 0] += step * pairs[features[u64(index)], 1]
    return intercept
