"""Working out what a column holds."""

import math
import re
from typing import NamedTuple

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.tables.data import notation
from tallybayes.tables.data.cells import Cells, Coded, Typed

NUMBER, DATE, CATEGORY, TEXT, IGNORE = KINDS = ("number", "date", "category", "text", "ignore")

# Among numbers, so many of the distinct values may be words such as "unknown".
_MOST_WORDS = 0.1
# With fewer rows, values may all differ by chance.
_ROWS_FOR_IDENTIFIER = 20
_ROWS_FOR_COUNTER = 50
_DISTINCT_IN_IDENTIFIER = 0.99
_WORDS_IN_TEXT = 3
# Phrases are categories if they are few, and are repeated.
_MOST_PHRASES = 100
_VALUES_EXAMINED = 200
_IDENTIFIER_NAME = re.compile(
    r"(^|[\W_])(id|uid|uuid|key|index|idx|no|nr|row|serial|unnamed: \d+)\.?$"
    r"|^(id[\W_]|#?$)|(编号|序号|学号|工号|单号|編號|序號|[^\x00-\x7f]id)$"
)
_CAMEL_ID = re.compile(r"[a-z](Id|ID)$")
_WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_CODE = re.compile(r"0\d+|\+\d{8,}")  # a postcode or a telephone number


class Reading(NamedTuple):
    """How to read a column."""

    kind: str
    notation: str = notation.POINT
    words: tuple[str, ...] = ()  # among numbers, they count as missing
    remark: str = ""  # for the user, on what was guessed


class Extent(NamedTuple):
    """How a sample of distinct rows stands to all the rows."""

    rows: int = 0  # of all; 0 if the sample is all
    copies: float = 1.0  # of each distinct row, on average


def find_kind(name: str, cells: Cells, may_count_rows: bool, extent: Extent = Extent()) -> Reading:  # noqa: B008
    """``may_count_rows`` is false for the only column, and for those of a bare array."""
    if isinstance(cells, Typed):
        reading = Reading(DATE, notation.DAY_FIRST) if cells.is_date else Reading(NUMBER)
    else:
        reading = _of_strings(name, cells := cells.coded(), extent.copies)
    if reading.kind == NUMBER:
        values = cells.floats()
        if isinstance(cells, Typed) and np.isnan(values).all():
            return Reading(IGNORE, remark="is empty, so it is left out")
        if (
            may_count_rows
            and extent.copies == 1
            and _numbers_rows(name, values, extent.rows or len(values))
        ):
            return Reading(IGNORE, remark="identifies rows, so it is left out")
    return reading


def as_kind(name: str, kind: str, cells: Cells) -> Reading:
    """How to read a column whose kind the user gave."""
    if kind not in (NUMBER, DATE):
        return Reading(kind)
    if isinstance(cells, Typed):
        return Reading(DATE, notation.DAY_FIRST) if cells.is_date else Reading(NUMBER)
    values = cells.coded().values
    readings = [_as_numbers(values, NUMBER), _as_numbers(values, DATE)]
    reading = min(readings if kind == NUMBER else readings[1:], key=lambda found: len(found.words))
    if reading.words and not _fits(reading, values, 1):
        raise Error(f"the column {name!r} has no {kind}s, only values such as {values[0][:40]!r}")
    return reading


def _of_strings(name: str, cells: Coded, copies: float) -> Reading:
    if not cells.values:
        return Reading(IGNORE, remark="is empty, so it is left out")
    if cells.is_categorical:
        return Reading(CATEGORY)
    values = sorted(cells.values)
    examined = values[:: -(-len(values) // _VALUES_EXAMINED)]
    for kind in (NUMBER, DATE):
        if _fits(_as_numbers(examined, kind), examined, 3 * _MOST_WORDS):
            reading = _as_numbers(values, kind)
            is_code = kind == NUMBER and any(map(_CODE.fullmatch, values))
            is_code = is_code and not any("." in value or "," in value for value in examined)
            if _fits(reading, values, _MOST_WORDS) and not is_code:
                return reading
    rows = int(np.count_nonzero(cells.codes >= 0) * copies)
    is_varied = len(values) > min(_MOST_PHRASES, rows // 2)
    if is_varied and np.mean([len(_WORD.findall(v, 0, 200)) for v in examined]) >= _WORDS_IN_TEXT:
        return Reading(TEXT)
    if len(values) >= _DISTINCT_IN_IDENTIFIER * rows and rows >= _ROWS_FOR_IDENTIFIER:
        return Reading(IGNORE, remark="identifies rows, so it is left out")
    return Reading(CATEGORY)


def _as_numbers(values: list[str], kind: str) -> Reading:
    usual = notation.POINT if kind == NUMBER else notation.DAY_FIRST
    if kind == NUMBER:  # plain numbers need no closer look, unless others have decimal commas
        plain = Coded(values, np.arange(len(values))).floats()
        odd = [values[place] for place in np.flatnonzero(np.isnan(plain)).tolist()]
        values = values if any("," in value for value in odd) else odd
    chosen = notation.choose(values, usual)
    words = (
        value
        for value in values
        if not notation.is_mark(value) and math.isnan(notation.read_either(value, chosen))
    )
    is_guess = kind == DATE and notation.is_ambiguous(values, chosen)
    guess = "could have its days or its months first, and is read with days first"
    return Reading(kind, chosen, tuple(sorted(words)), guess if is_guess else "")


def _fits(reading: Reading, values: list[str], most_words: float) -> bool:
    filled = sum(not notation.is_mark(value) for value in values)
    return len(reading.words) < most_words * filled


def _numbers_rows(name: str, values: Array, rows: int) -> bool:
    """Whole numbers that all differ are an identifier if named like one, or if they count up."""
    if len(values) < _ROWS_FOR_IDENTIFIER or not (values == np.floor(values)).all():
        return False
    is_named = _IDENTIFIER_NAME.search(plain_name(name)) or _CAMEL_ID.search(name)
    lowest, highest = values.min(), values.max()
    counts_up = rows >= _ROWS_FOR_COUNTER and lowest >= 0 and highest <= rows
    if not (is_named or (counts_up and highest - lowest >= _DISTINCT_IN_IDENTIFIER * (rows - 1))):
        return False
    return len(np.unique(values)) >= _DISTINCT_IN_IDENTIFIER * len(values)
