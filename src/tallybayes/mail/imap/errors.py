"""Failures that may pass, unlike a plain `Error`."""

from tallybayes.core.errors import Error


class Setback(Error):
    """The server cannot be reached, or refuses something for now."""


class Disrupted(Setback):
    """A connection that worked is no longer of use, and a new one will probably do."""
