"""What is known about a file before it is opened."""

from typing import NamedTuple

FORMS = ("csv", "jsonl", "fasttext", "words", "lines")


class FileOptions(NamedTuple):
    """What the user says, in place of what would be guessed."""

    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    form: str | None = None  # one of FORMS, for a text file


class Hints(NamedTuple):
    """What the reader is after."""

    names: tuple[str, ...] = ("label", "text")  # columns that a header would have
    is_labelled: bool = True
    is_text: bool = True  # if not, a table
    classes: frozenset[str] = frozenset()  # the plain names of a model's
