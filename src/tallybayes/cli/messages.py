"""Words for a person to read, safe to print."""

from tallybayes.core.errors import Error
from tallybayes.core.words import printable


def describe(error: BaseException) -> str:
    """A failure, as one line."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return printable(f"{place}{error.strerror or error}")
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return printable(error if isinstance(error, Error) else repr(error))
