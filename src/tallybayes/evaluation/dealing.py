"""Dealing rows into folds."""

import heapq
from hashlib import blake2b
from itertools import pairwise

import numpy as np

from tallybayes.core.arrays import Array, run_offsets
from tallybayes.core.errors import Error
from tallybayes.core.words import counted
from tallybayes.tokens.keys import token_key


def deal(hashes: Array, labels: Array, folds: int, seed: int) -> list[Array]:
    """The rows of each fold, with each class spread evenly. Rows with one hash stay together.

    Only hashes, labels and the seed decide a row's fold and its place there.
    """
    salt = np.frombuffer(blake2b(str(seed).encode(), digest_size=8).digest(), "<u8")
    shuffled: Array = token_key(token_key(hashes ^ salt))  # type: ignore[assignment]
    order = np.lexsort((labels, shuffled))
    copies = run_offsets(shuffled[order])
    sizes = np.diff(copies)
    if len(sizes) < folds:
        raise Error(f"{counted(len(sizes), 'different row')} cannot fill {folds:,} folds")
    # Copies may differ in label. The middle one's is that of the majority, if there is one.
    chosen = _balance(sizes, labels[order[copies[:-1] + sizes // 2]], folds).repeat(sizes)
    return [order[chosen == fold] for fold in range(folds)]


def _balance(sizes: Array, labels: Array, folds: int) -> Array:
    """Give each group, largest first, to the fold with the least of its class, then of all."""
    order = np.lexsort((-sizes, labels))
    loads, chosen = [(0, 0, fold) for fold in range(folds)], []
    for start, end in pairwise(run_offsets(labels[order]).tolist()):
        loads = sorted((0, total, fold) for _, total, fold in loads)
        for size in sizes[order[start:end]].tolist():
            of_class, total, fold = loads[0]
            heapq.heapreplace(loads, (of_class + size, total + size, fold))
            chosen.append(fold)
    return np.array(chosen)[np.argsort(order)]
