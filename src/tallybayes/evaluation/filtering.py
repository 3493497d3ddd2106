"""How good a spam filter is."""

from array import array
from collections import Counter
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.errors import Error
from tallybayes.mail.verdicts import HAM, SPAM, UNSURE, Classification


class FilterFigures(NamedTuple):
    ham: int
    spam: int
    ham_lost: int  # called spam
    spam_missed: int  # called ham or unsure
    unsure: int
    unsure_ham: int
    unsure_spam: int
    one_minus_auc: float  # the chance that a ham scores above a spam, a tie counting half


class FilterEvaluation:
    """Compares verdicts with the true labels."""

    def __init__(self) -> None:
        self._scores = {HAM: array("d"), SPAM: array("d")}
        self._verdicts: Counter[tuple[str, str]] = Counter()

    def add(self, label: str, result: Classification) -> None:
        self._scores[label].append(result.score)
        self._verdicts[label, result.verdict] += 1

    def figures(self) -> FilterFigures:
        ham, spam, verdicts = (
            np.array(self._scores[HAM]),
            np.array(self._scores[SPAM]),
            self._verdicts,
        )
        if not (len(ham) and len(spam)):
            raise Error(f"there is no {SPAM if len(ham) else HAM} to evaluate on")
        return FilterFigures(
            ham=len(ham),
            spam=len(spam),
            ham_lost=verdicts[HAM, SPAM],
            spam_missed=len(spam) - verdicts[SPAM, SPAM],
            unsure=verdicts[HAM, UNSURE] + verdicts[SPAM, UNSURE],
            unsure_ham=verdicts[HAM, UNSURE],
            unsure_spam=verdicts[SPAM, UNSURE],
            one_minus_auc=one_minus_auc(ham, spam),
        )


def one_minus_auc(ham_scores: Array, spam_scores: Array) -> float:
    spam = np.sort(spam_scores)
    below = spam.searchsorted(ham_scores, "left") + spam.searchsorted(ham_scores, "right")
    return float(below.sum() / (2 * len(ham_scores) * len(spam)))
