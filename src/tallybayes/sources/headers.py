"""Finding the header among the first rows of a grid of strings, or that there is none."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median
from typing import NamedTuple, TypeAlias

from tallybayes.core.columns import plain_name
from tallybayes.sources.names import ALSO_LABELS, USUAL_NAMES

Grid: TypeAlias = Sequence[Sequence[str]]  # without its empty rows

# A title or notes may stand above the header.
_HEADER_WITHIN_ROWS = 30
_LONGEST_NAME = 100
_LONGEST_WORD_BYTES = 24  # eight Chinese characters
_WORDS_IN_SENTENCE = 4
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_NUMBER = re.compile(r"[+-]?[.,]?\d[\d.,:/ -]*([eE][+-]?\d+)?")
_MOST = 0.8
# A column repeats its values if no more of its rows than this have one of their own.
_FEW = 0.1


class Named(NamedTuple):
    matches: int
    row: int


def named_header(grid: Grid, names: Iterable[str]) -> Named:
    """The first row with the most of these names."""
    wanted, best, widest = set(map(plain_name, names)), Named(0, 0), 1
    for number, row in enumerate(grid[:_HEADER_WITHIN_ROWS]):
        matches = len(wanted & {plain_name(cell) for cell in row if len(cell) <= _LONGEST_NAME})
        width = _filled(row)
        # One name in a row no wider than those above it is a value that looks like one.
        if matches > best.matches and not (matches == 1 and widest >= max(2, width)):
            best = Named(matches, number)
        widest = max(widest, width)
    return best


def guessed_header(grid: Grid) -> int | None:
    """The row that names the columns, going by how it differs from those below."""
    if not grid:
        return None
    if (named := named_header(grid, USUAL_NAMES)).matches > 1:
        return named.row
    width = Counter(map(len, grid)).most_common(1)[0][0]
    fullest = max(_filled(row) for row in grid if len(row) == width)
    # A data frame's index has no name.
    least = min(fullest, max(2, fullest - 1))
    for number, row in enumerate(grid[:_HEADER_WITHIN_ROWS]):
        if len(row) == width and _filled(row) >= least:
            columns = zip(
                row, *(row for row in grid[number + 1 :] if len(row) == width), strict=True
            )
            if list(row) == [str(place) for place in range(max(3, width))]:
                return number  # as pandas names the columns of an array
            has_values = any(map(is_value, row))
            return number if sum(_vote(column, has_values) for column in columns) > 0 else None
    return None


def are_labels(column: Iterable[str | None]) -> bool:
    """Whether the cells are words that repeat, so that the one above them could be another."""
    cells = [cell for cell in column if cell and not cell.isspace()]
    return 0 < 2 * len(set(cells)) <= len(cells) and not are_numbers(cells)


def is_value(cell: str) -> bool:
    """A number or a sentence. A survey's columns are named by its questions."""
    cell = cell.strip()
    is_long = len(_WORD.findall(cell, 0, _LONGEST_NAME)) >= _WORDS_IN_SENTENCE
    return are_numbers([cell]) or (is_long and cell[-1] not in "?？:：")


def _vote(column: Sequence[str], is_beside_values: bool) -> float:
    """Above 0 if the first cell seems to be the name of the others."""
    first, cells = column[0].strip(), [cell for cell in map(str.strip, column[1:]) if cell]
    counts = Counter(cells)
    if first in counts or len(first) > _LONGEST_NAME:
        return -2
    if plain_name(first) in USUAL_NAMES:
        is_label = is_beside_values and plain_name(first) in ALSO_LABELS and are_labels(cells)
        return 1 if is_label else 3
    if not (first and cells):
        return 0
    if are_numbers(cells):
        return -1 if _NUMBER.fullmatch(first) else 2
    if list(counts.values()).count(1) <= _FEW * len(cells):
        return 1
    is_phrase = " " in first or len(first.encode()) > _LONGEST_WORD_BYTES
    return -1 if is_phrase and 3 * len(first) >= median(map(len, cells)) else 0


def are_numbers(cells: Iterable[str]) -> bool:
    """Whether most of those that are not empty are numbers, or dates."""
    found = [bool(_NUMBER.fullmatch(cell[:40])) for cell in cells if cell]
    return any(found) and sum(found) >= _MOST * len(found)


def _filled(row: Sequence[str]) -> int:
    return sum(not cell.isspace() for cell in row if cell)
