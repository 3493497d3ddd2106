"""Why a model chose a class."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Term(NamedTuple):
    """One feature, and how much it speaks for a class (or, below 0, against it)."""

    feature: str
    weight: float


def heaviest_first(terms: Iterable[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: -abs(term.weight))


class _Fields(NamedTuple):
    label: Any
    probability: float
    rival: Any
    score: float
    baseline: float
    terms: list[Term]  # the heaviest first, for or against
    spans: list[tuple[int, int]]  # where each term's words first stand in the input


class Explanation(_Fields):
    """A prediction, taken apart. It prints as a table, and a notebook highlights its text.

    ``score`` is the log odds of ``label`` against ``rival``, the next likeliest class. It is
    ``baseline``, which holds before any evidence, plus the weights of all the ``terms``.
    """

    text: str | None = None  # what a text model explained; it is not one of the tuple's fields

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"terms": [term._asdict() for term in self.terms]}

    def __str__(self) -> str:
        from tallybayes.core.display.wording import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from tallybayes.core.display.markup import as_html

        return as_html(self)
