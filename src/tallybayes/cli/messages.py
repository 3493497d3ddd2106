"""Words for a person to read, safe to print."""

import re

from tallybayes.core.errors import Error

# Control characters and direction overrides could redraw a terminal; surrogates cannot be printed.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """Users' text, with anything that a terminal would act on spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def describe(error: BaseException) -> str:
    """A failure, as one line."""
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return printable(f"{place}{error.strerror or error}")
    if isinstance(error, MemoryError):
        return "there is not enough memory"
    return printable(error if isinstance(error, Error) else repr(error))
