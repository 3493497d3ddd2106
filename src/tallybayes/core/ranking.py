"""Picking out what an explanation is about: two classes, or the strongest features."""

import numpy as np

from tallybayes.core.arrays import Array


def best_and_rival(logits: Array) -> tuple[int, int | None]:
    """The likeliest class of one row, and the next likeliest if any other is possible."""
    best, *others = np.argsort(-logits, kind="stable").tolist()
    return best, None if not others or logits[others[0]] == -np.inf else others[0]


def strongest(strengths: Array, n: int) -> list[int]:
    """The places of the ``n`` highest strengths above 0, highest first."""
    found = np.flatnonzero(strengths > 0)
    if 0 < n < len(found):  # so that only a few need sorting
        found = found[strengths[found] >= np.partition(strengths[found], -n)[-n]]
    return found[np.argsort(-strengths[found], kind="stable")[:n]].tolist()
