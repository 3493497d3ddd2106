"""Numbers and dates as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from tallybayes.tables.data.cells import plain_float

# Some cells, such as 1,234 and 3/4/2021, can be read in two ways. A notation says which.
POINT, COMMA, DAY_FIRST, MONTH_FIRST = "1,234.5", "1.234,5", "31/12/2000", "12/31/2000"
NUMBERS, DATES = (POINT, COMMA), (DAY_FIRST, MONTH_FIRST)

# What stands for a gap among numbers. Among categories, these are categories.
_MARKS = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n", "missing"}
    | {"?", "-", "--", "—", "–", ".", "/", "无", "空", "缺失"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
BOOLEANS = {"true": "1", "false": "0"}
_TRIMMINGS = str.maketrans("−", "-", "$€£¥元%")
_GROUPED = r"[+-]?([1-9]\d{{0,2}}([{0} ']\d{{3}})+|\d*)([{1}]\d*)?([eE][+-]?\d+)?"
_PATTERNS = {
    POINT: re.compile(_GROUPED.format(",", ".")),
    COMMA: re.compile(_GROUPED.format(".", ",")),
}
_TO_PLAIN = {POINT: str.maketrans("", "", ", '"), COMMA: str.maketrans(",", ".", ". '")}
_DATE = re.compile(
    r"(\d{1,4})[-/.年](\d{1,2})[-/.月](\d{1,4})日?(?: +(\d{1,2}):(\d\d)(?::(\d\d))? ?([ap]m)?)?",
    re.IGNORECASE,
)
_DAY_AND_MONTH = re.compile(
    r"((?P<day>\d\d?)[- ](?P<month>[A-Za-z]{3,9})|(?P<first>[A-Za-z]{3,9})\.? (?P<second>\d\d?),?)"
    r"[- ](?P<year>\d{4})"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PIVOT_YEAR = 69  # as POSIX has it
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY = timedelta(days=1)


def is_mark(cell: str) -> bool:
    return cell.lower() in _MARKS


def read(cell: str, notation: str) -> float:
    """A number, or a date in days since 1970, or else NaN."""
    return _read_date(cell, notation) if notation in DATES else _read_number(cell, notation)


def read_either(cell: str, notation: str) -> float:
    """In that notation if it can be, or else in the other."""
    return read(cell, other(notation)) if math.isnan(value := read(cell, notation)) else value


def other(notation: str) -> str:
    first, second = DATES if notation in DATES else NUMBERS
    return second if notation == first else first


def choose(cells: Iterable[str], usual: str) -> str:
    """The usual notation, unless the other one reads more of these cells."""
    rival = other(usual)
    lead = sum(math.isnan(read(cell, usual)) - math.isnan(read(cell, rival)) for cell in cells)
    return rival if lead > 0 else usual


def is_ambiguous(cells: Iterable[str], notation: str) -> bool:
    """Whether the other notation reads all these cells too, and some of them differently."""
    pairs = [(read(cell, notation), read(cell, other(notation))) for cell in cells]
    pairs = [pair for pair in pairs if not math.isnan(pair[0])]
    return not any(math.isnan(rival) for _, rival in pairs) and any(a != b for a, b in pairs)


def show(value: float, notation: str) -> str:
    if notation in DATES and abs(value) < 700_000:  # within the years that a date can have
        return (_EPOCH + value * _DAY).isoformat(" ", "minutes")[:16].removesuffix(" 00:00")
    return f"{value:.4g}" if abs(value) < 1000 or abs(value) > 1e15 else f"{value:.0f}"


def _read_number(cell: str, notation: str) -> float:
    cell = unicodedata.normalize("NFKC", cell).translate(_TRIMMINGS).strip()
    if _PATTERNS[notation].fullmatch(cell):
        return plain_float(cell.translate(_TO_PLAIN[notation]))
    return plain_float(cell) if "." not in cell else math.nan


def _read_date(cell: str, notation: str) -> float:
    try:
        if match := _DATE.fullmatch(cell):
            first, second, third, hour, *rest = (int(part or 0) for part in match.groups()[:6])
            if len(match[1]) == 4:
                date = first, second, third
            elif len(match[3]) == 4 or (len(match[3]) == 2 and "/" in cell):
                third += (third < 100) * (2000 if third < _PIVOT_YEAR else 1900)
                date = (third, second, first) if notation == DAY_FIRST else (third, first, second)
            else:
                return math.nan
            hour = hour % 12 + 12 * (match[7].lower() == "pm") if match[7] else hour
            moment = datetime(*date, hour, rest[0], rest[1])
        elif cell[4:5] == "-":
            is_month = len(cell) == len("2000-12")
            moment = datetime.fromisoformat(f"{cell}-01" if is_month else cell)
        elif named := _DAY_AND_MONTH.fullmatch(cell):
            month = _MONTHS.index((named["month"] or named["first"])[:3].lower()) + 1
            moment = datetime(int(named["year"]), month, int(named["day"] or named["second"]))
        else:
            return math.nan
    except ValueError:
        return math.nan
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) / _DAY
