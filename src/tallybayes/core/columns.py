"""Which columns of a file a model reads."""

from typing import NamedTuple


class Columns(NamedTuple):
    label: str = "label"
    texts: tuple[str, ...] = ("text",)
