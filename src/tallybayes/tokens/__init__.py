"""Text to feature keys: the one tokeniser."""
