"""From a score to spam, ham or unsure."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.explanation import Term

HAM, SPAM, UNSURE = "ham", "spam", "unsure"
LABELS = (HAM, SPAM)  # a label's place here is its class in the store

# Of the logistic curve from scores to probabilities.
_SLOPE = 4.0


class Settings(NamedTuple):
    """A store's thresholds, which are scores. Losing ham is far worse than missing spam."""

    spam_above: float = 1.5
    ham_below: float = 0.0  # or equal
    # With little ham learned, most words have been seen in spam only, and ham looks like spam.
    min_ham: int = 200

    def checked(self) -> "Settings":
        if not (math.isfinite(self.spam_above) and math.isfinite(self.ham_below)):
            raise Error("the thresholds must be finite numbers")
        if self.spam_above < 0:
            raise Error("the spam threshold cannot be below 0, or a tie would be spam")
        if self.ham_below > self.spam_above:
            raise Error(
                f"the ham threshold {self.ham_below} is above the spam threshold {self.spam_above}"
            )
        if not 0 <= self.min_ham < 1 << 31:
            raise Error("the least number of ham cannot be negative or past two billion")
        return Settings(float(self.spam_above), float(self.ham_below), int(self.min_ham))


class Totals(NamedTuple):
    """What a store has learned."""

    ham: int = 0  # messages
    spam: int = 0
    ham_features: int = 0  # summed over those messages
    spam_features: int = 0
    tokens: int = 0  # distinct features


class Classification:
    """The verdict on one message.

    Attributes
    ----------
    verdict : {"spam", "ham", "unsure"}
    score : float
        Unbounded. Higher is spammier, and 0 is a tie.
    probability : float
        Of being spam, roughly.
    reason : str or None
        Why the verdict is unsure, if that is for want of training.
    settings : Settings
        The thresholds that gave the verdict.
    """

    def __init__(
        self,
        score: float,
        totals: Totals,
        settings: Settings,
        explain: Callable[[], list[Term]] = list,
    ) -> None:
        self.score = score
        self.probability = (1 + math.tanh(_SLOPE * score / 2)) / 2
        self.verdict, self.reason = _verdict(score, totals, settings)
        self.settings = settings
        self._explain = explain

    @property
    def stamp(self) -> str:
        """The value of the verdict header."""
        return f"{self.verdict}; probability={self.probability:.4f}"

    @cached_property
    def evidence(self) -> list[Term]:
        """The features whose weights add up to the score, heaviest first. Above 0 is spammy."""
        return self._explain()

    def __repr__(self) -> str:
        return f"<{self.verdict}: probability {self.probability:.4f}, score {self.score:.3f}>"


def _verdict(score: float, totals: Totals, settings: Settings) -> tuple[str, str | None]:
    if not (totals.ham and totals.spam):
        missing = SPAM if totals.ham else HAM if totals.spam else "mail"
        return UNSURE, f"no {missing} has been learned yet"
    if score <= settings.spam_above:
        return (HAM if score <= settings.ham_below else UNSURE), None
    if totals.ham < settings.min_ham:
        return UNSURE, f"a spam verdict needs {settings.min_ham} ham learned, not {totals.ham}"
    return SPAM, None
