"""A verdict and its evidence, for a person to read."""

from tallybayes.core.display.columns import aligned
from tallybayes.core.display.wording import WEIGHT_SIDES, weight_rows
from tallybayes.core.explanation import Term
from tallybayes.mail.verdicts import HAM, SPAM, Classification


def explained(result: Classification, top: int) -> str:
    """Lines that are safe to print, whatever the message holds."""
    because = f", because {result.reason}" if result.reason else ""
    verdict = f"{result.verdict}{because}; probability of spam {result.probability:.4f}"
    total = Term("(in all: the score)", result.score)
    rows = weight_rows(result.evidence, top, [total], SPAM, HAM, "Words")
    return "\n".join([verdict, "", *aligned(rows, WEIGHT_SIDES), ""])
