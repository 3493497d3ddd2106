"""Explanations as HTML. The styles are inline, since a notebook may drop any others."""

from html import escape

from tallybayes.core.display.shading import LEVELS, LONGEST_EXCERPT, Run, key_of, runs_of
from tallybayes.core.display.wording import TERMS_LISTED, table_of, verdict_of
from tallybayes.core.explanation import Explanation
from tallybayes.core.words import printable

# Told apart with any kind of colour blindness, and translucent so as to suit a dark page too.
BLUE, ORANGE = "37,116,214", "232,116,12"

_DEEPEST = 0.54


def escaped(value: object) -> str:
    """Users' text, fit for an element or a quoted attribute."""
    return escape(printable(value))


def as_html(explanation: Explanation, top: int = TERMS_LISTED) -> str:
    """The verdict, the evidence and the table of terms."""
    parts = [f"<p><b>{'<br>'.join(map(escaped, verdict_of(explanation)))}</b></p>"]
    parts.append(highlighted(explanation))
    rows = (
        "".join(
            f'<{tag} style="text-align:{side}">{escaped(cell)}</{tag}>'
            for cell, side in zip(row, ("right", "left", "left"), strict=True)
        )
        for number, row in enumerate(table_of(explanation, top))
        for tag in ["td" if number else "th"]
    )
    parts.append(f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>")
    # The classes keep Jupyter from taking what stands between two dollar signs for a formula.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def highlighted(explanation: Explanation, longest: int = LONGEST_EXCERPT) -> str:
    """The text or the row with its evidence marked, and a key to the colours."""
    runs = runs_of(explanation, longest)
    text = f'<p dir="auto" style="line-height:1.7;overflow-wrap:anywhere">{_marked(runs)}</p>'
    if not any(run.level for run in runs):
        return text
    return f'{text}<p style="font-size:.8em">{_marked(key_of(explanation))}</p>'


def _marked(runs: list[Run]) -> str:
    return "".join(
        f'<mark style="{_style(level)}">{escape(text)}</mark>' if level else escape(text)
        for text, level in runs
    )


def _style(level: int) -> str:
    colour, depth = BLUE if level > 0 else ORANGE, _DEEPEST * abs(level) / LEVELS
    underline = ";text-decoration:underline dotted" * (level < 0)  # for where there is no colour
    return f"color:inherit;background-color:rgba({colour},{depth:.2f}){underline}"
