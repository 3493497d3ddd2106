"""Columns, and finding them by name."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from tallybayes.core.errors import Error


class Columns(NamedTuple):
    """Which columns of a file a model reads. One of a table has no ``texts``."""

    label: str = "label"
    texts: tuple[str, ...] = ("text",)


def plain_name(name: str) -> str:
    """A name without what people vary: letter case, Unicode form, and spaces around it."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def find_name(names: Sequence[str], wanted: str) -> int | None:
    """The place of the column with that very name, or else of the one that is spelled like it."""
    if wanted not in names:
        names, plain = list(map(plain_name, names)), plain_name(wanted)
    else:
        plain = wanted
    if (found := names.count(plain)) > 1:
        raise Error(f"there are {found} columns called {wanted!r}")
    return names.index(plain) if found else None
