"""The one exception that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class Error(ValueError):
    """Bad data, a bad parameter or a bad model file. The message is one line for the user."""


@contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports that only an extra provides."""
    try:
        yield
    except ImportError as error:
        raise Error(f"{purpose} needs {error.name}: install the {extra} extra") from None
