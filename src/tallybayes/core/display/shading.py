"""Which parts of an input to highlight, and how strongly."""

import re
from bisect import bisect_left
from itertools import accumulate, groupby
from typing import NamedTuple

from tallybayes.core.explanation import Explanation
from tallybayes.core.words import printable

LEVELS = 3
LONGEST_EXCERPT = 2_000

_CELLS_SHOWN = 8
_BREAKS = re.compile(r"[\t\n\r]")


class Run(NamedTuple):
    """Printable text, and how much it speaks for the label (or, below 0, for the rival)."""

    text: str
    level: int


def runs_of(explanation: Explanation, longest: int = LONGEST_EXCERPT) -> list[Run]:
    """The text, or its ``longest`` characters with the most evidence; or a row's heaviest cells."""
    if (text := explanation.text) is None:
        terms = explanation.terms[:_CELLS_SHOWN]
        levels = _levels([term.weight for term in terms])
        cells = [
            Run(printable(term.feature), level) for term, level in zip(terms, levels, strict=True)
        ]
        return [run for cell in cells for run in (Run(" · ", 0), cell)][1:]
    first = _busiest(explanation, longest) if len(text) > longest else 0
    last = min(len(text), first + longest)
    # Words and pairs overlap, so a character has the weight of all the terms that cover it.
    weights = [0.0] * (last - first)
    for (start, end), term in zip(explanation.spans, explanation.terms, strict=True):
        for place in range(max(start, first), min(end, last)):
            weights[place - first] += term.weight
    shaded = zip(_BREAKS.sub(" ", text[first:last]), _levels(weights), strict=True)
    runs = [
        Run(printable("".join(character for character, _ in group)), level)
        for level, group in groupby(shaded, key=lambda pair: pair[1])
    ]
    return [Run("… ", 0)] * (first > 0) + runs + [Run(" …", 0)] * (last < len(text))


def key_of(explanation: Explanation) -> list[Run]:
    """What the two colours mean."""
    return [
        Run(printable(f"for {explanation.label}"), 2),
        Run(" ", 0),
        Run(printable(f"for {explanation.rival}"), -2),
    ]


def _levels(weights: list[float]) -> list[int]:
    heaviest = max(map(abs, weights), default=0) or 1
    return [round(LEVELS * weight / heaviest) for weight in weights]


def _busiest(explanation: Explanation, size: int) -> int:
    """Where the ``size`` characters with the heaviest terms start."""
    terms = sorted(zip(explanation.spans, explanation.terms, strict=True))
    starts = [start for (start, _), _ in terms]
    totals = [0.0, *accumulate(abs(term.weight) for _, term in terms)]

    def within(first: int) -> float:
        return totals[bisect_left(starts, first + size)] - totals[bisect_left(starts, first)]

    latest = len(explanation.text or "") - size
    return max([0, *(min(start, latest) for start in starts)], key=within)
