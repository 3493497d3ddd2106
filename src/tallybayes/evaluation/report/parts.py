"""Pieces of HTML that the sections share. Only `name` takes users' text; the rest take markup."""

from collections.abc import Iterable, Sequence

from tallybayes.core.display.markup import escaped
from tallybayes.core.words import shortened

LONGEST_NAME = 80


def name(value: object) -> str:
    """A label or a feature, which cannot reorder its neighbours if it runs right to left."""
    return f"<bdi>{escaped(shortened(str(value), LONGEST_NAME))}</bdi>"


def section(identifier: str, title: str, note: str, body: str) -> str:
    return f'<section id="{identifier}"><h2>{title}</h2><p class="note">{note}</p>{body}</section>'


def table(kind: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    body = "\n".join(
        f'<tr><th scope="row">{first}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for first, *cells in rows
    )
    return (
        f'<div class="scrolls"><table class="{kind}"><thead><tr>{head}</tr></thead>'
        f"<tbody>{body}</tbody></table></div>"
    )
