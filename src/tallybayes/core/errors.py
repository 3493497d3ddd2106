"""The one exception that bad input raises."""


class Error(ValueError):
    """Bad data, a bad parameter or a bad model file. The message is one line for the user."""
