"""The default method: from counts to the weight of each feature for each class.

It is binarised multinomial naive Bayes, in which a feature counts by how sharply it separates
the classes. A count of zero weighs zero, so the weights are as sparse as the counts.
"""

import math
from typing import Any

import numpy as np

from tallybayes.core.arrays import Array, blocks, spans
from tallybayes.core.index import Index
from tallybayes.core.kernels import helper, kernel, prefetch, u64
from tallybayes.core.weights import Cells, cells_at
from tallybayes.text.scorer import Scores, damp
from tallybayes.text.state import UNIT, TextCounts
from tallybayes.tokens.features import Features

# Imaginary documents that every feature has, spread evenly over the classes.
PSEUDO_DOCUMENTS = 2.0


@helper
def squared_sharpness(total: Any, squares: Any, classes: int) -> Any:
    """How far a feature's smoothed shares are from even, given Σx and Σx² over the classes.

    It takes numbers or whole arrays.
    """
    smoothed = total + PSEUDO_DOCUMENTS
    return abs(squares - total * total / classes) / (smoothed * smoothed)


class Evidence:
    """Counts, read as documents in classes of equal size: the x of the formulas."""

    def __init__(self, counts: TextCounts) -> None:
        documents, amounts, volumes = (total.astype(np.float64) for total in counts.totals)
        self.cells = counts.cells
        self.index = Index.of(counts.cells.keys)
        self.live = np.flatnonzero(documents)  # the classes that have documents
        self.live_classes = max(1, len(self.live))
        self.volumes = counts.totals.volumes
        self.scales = np.zeros(len(counts.classes))
        if counts.cells.size:
            mean_amount = amounts.sum() / (documents.sum() / UNIT)
            mean_volume = volumes.sum() / self.live_classes
            np.divide(mean_volume / mean_amount, volumes, out=self.scales, where=volumes > 0)

    def documents(self, cells: slice = slice(None)) -> Array:
        x: Array = self.scales.take(self.cells.classes[cells])
        x *= self.cells.values[cells]
        return x

    def log_ratios(self, x: Array) -> Array:
        return np.log1p(x * (self.live_classes / PSEUDO_DOCUMENTS), dtype=np.float32)

    def weights(self) -> Cells:
        """Every cell's log ratio, times the sharpness of its feature."""
        # NumPy and not a kernel, so that one text on a large model needs no compiler.
        values = np.empty(self.cells.size, np.float32)
        for _, cells, features in blocks(self.index.offsets):
            x = self.documents(cells)
            total, squares = np.bincount(features, x), np.bincount(features, x * x)
            sharpness = np.sqrt(squared_sharpness(total, squares, self.live_classes))
            values[cells] = sharpness.take(features) * self.log_ratios(x)
        return Cells(self.index.offsets, self.cells.classes, values)


class LeaveOneOut:
    """Scores training rows as if they had not been counted."""

    def __init__(self, evidence: Evidence) -> None:
        index, ratios = evidence.index, np.empty(evidence.cells.size, np.float32)
        for cells in spans(len(ratios)):
            ratios[cells] = evidence.log_ratios(evidence.documents(cells))
        self._evidence = evidence
        self._ratios = Cells(index.slot_offsets(index.offsets), evidence.cells.classes, ratios)

    def scores(self, features: Features, labels: Array, amounts: Array) -> Scores:
        evidence = self._evidence
        scores = Scores.allocate(1, len(labels), len(evidence.scales))
        # A class that lost a row but kept its size would seem short of every common word.
        volumes = evidence.volumes[labels]
        left = volumes - amounts * np.diff(features.offsets)
        own_scales = evidence.scales[labels] * volumes / np.maximum(left, 1)
        _leave_out(
            evidence.index.find(features.keys),
            features.offsets,
            labels,
            amounts,
            own_scales,
            self._ratios,
            evidence.cells.values,
            evidence.scales,
            evidence.live,
            scores,
        )
        # The only text of a class cannot be recognised without itself, so it is passed over.
        scores.factors[:, left == 0] = 0
        return scores


@kernel(microseconds=5)
def _leave_out(
    slots: Array,
    offsets: Array,
    labels: Array,
    amounts: Array,
    own_scales: Array,
    ratios: Cells,
    counts: Array,
    scales: Array,
    live: Array,
    scores: Scores,
) -> None:
    (sums, factors), classes = scores, len(live)
    for row in range(len(labels)):
        label, known = labels[row], 0
        for index in range(offsets[row], offsets[row + 1]):
            start, end, soon = cells_at(slots, index, ratios)
            prefetch(counts, soon)
            total = squares = own = 0.0
            for cell in range(start, end):
                other = ratios.classes[u64(cell)]
                is_own = other == label
                scale = own_scales[row] if is_own else scales[other]
                # A feature that was pruned, and met again, may have less than the row gave it.
                x = max(counts[u64(cell)] - is_own * amounts[row], 0) * scale
                own += is_own * x
                total += x
                squares += x * x
            if total:
                known += 1
                sharpness = math.sqrt(squared_sharpness(total, squares, classes))
                before = sums[0, row, label]
                for cell in range(start, end):
                    sums[0, row, ratios.classes[u64(cell)]] += sharpness * ratios.values[u64(cell)]
                own_ratio = math.log(1 + own * classes / PSEUDO_DOCUMENTS)
                sums[0, row, label] = before + sharpness * own_ratio
        damp(live, sums, factors, row, known)
