"""Showing an explanation to a person, in a terminal, a notebook or a page."""
