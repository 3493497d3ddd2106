"""What an explanation says, in words and as a table."""

from collections.abc import Sequence

from tallybayes.core.display.columns import aligned
from tallybayes.core.explanation import Explanation, Term
from tallybayes.core.words import counted, printable, shortened

TERMS_LISTED = 15
WEIGHT_SIDES = "><"

_WIDEST_TERM = 60

Row = tuple[str, object, str]


def as_text(explanation: Explanation, top: int = TERMS_LISTED, highlighted: str = "") -> str:
    table = "\n".join(aligned(table_of(explanation, top), WEIGHT_SIDES))
    verdict = "\n".join(map(printable, verdict_of(explanation)))
    return "\n\n".join(filter(None, (verdict, highlighted, table)))


def verdict_of(explanation: Explanation) -> list[str]:
    lines = [f"{explanation.label}, with probability {explanation.probability:.4f}"]
    if explanation.rival is None:
        lines.append("The model can predict no other class.")
    elif not explanation.terms and explanation.text is not None:
        lines.append("The model knows none of these words, so this is the prior.")
    return lines


def table_of(explanation: Explanation, top: int) -> list[Row]:
    """The terms under a heading, or nothing if there is no rival to weigh them against."""
    label, rival = explanation.label, explanation.rival
    if rival is None:
        return []
    last = [
        Term("(baseline)", explanation.baseline),
        Term(f"(in all: the log odds against {rival})", explanation.score),
    ]
    heading = "Cell" if explanation.text is None else "Words"
    return weight_rows(explanation.terms, top, last, label, rival, heading)


def weight_rows(
    terms: Sequence[Term],
    top: int,
    last: Sequence[Term],
    above: object,
    below: object,
    heading: str,
) -> list[Row]:
    """The ``top`` terms, the sum of the others and the ``last`` ones, each with its side."""
    rows = [Term(shortened(words, _WIDEST_TERM), weight) for words, weight in terms[:top]]
    if rest := terms[top:]:
        rows.append(
            Term(f"({counted(len(rest), 'other term')})", sum(term.weight for term in rest))
        )
    table = [
        (f"{weight:+.3f}", above if weight > 0 else below if weight else "", words)
        for words, weight in (*rows, *last)
    ]
    return [("Weight", "For", heading), *table]
