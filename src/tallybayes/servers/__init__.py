"""Protocols only: the models do the work."""
