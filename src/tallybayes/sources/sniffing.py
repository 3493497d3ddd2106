"""Telling from the start of a text file how it is laid out."""

import csv
import io
import logging
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple, TypeAlias

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_COLUMNS
from tallybayes.sources.batch import Reader, check_width, numbered
from tallybayes.sources.decoding import CHUNK_BYTES, blocks_of, find_encoding, lines_of, not_valid
from tallybayes.sources.delimited import Delimited, has_endless_fields
from tallybayes.sources.headers import guessed_header, named_header
from tallybayes.sources.json_lines import JsonLines
from tallybayes.sources.names import TEXT_NAMES, USUAL_NAMES
from tallybayes.sources.options import FileOptions, Hints
from tallybayes.sources.plain_lines import MARK, PlainLines
from tallybayes.sources.source import Source

# Where several would do, the likelier to be no part of a value comes first.
_SEPARATORS = "\t;|,"
_HEAD_LINES, _HEAD_ROWS = 2_000, 100
_HEAD_CHARACTERS = 200_000
_REGULAR = 0.9
_TITLE_ROWS = 3
_JSON_NAME = re.compile(r"\.(json|jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_CSV_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)
_JSON_START = re.compile(r'\s*\{\s*"[^"]*"\s*:')
_WIDE_CHARACTERS = re.compile(r"\0?([^\0]\0){4}")  # UTF-16 without its mark
_FRACTION = re.compile(r"[+-]?\d*\.\d*[1-9]\d*")
_STRAY_QUOTE = re.compile(
    r'(?<![^\t])"(?![^\t]*"(\t|\r?$))'
)  # opens a field, and nothing closes it
_FASTTEXT = re.compile(rf"(^|\s){MARK}[^\s,]+,?(\s|$)")
# First words are labels if at most this part of the lines has one of its own; in a file too short
# to tell that, if there are clearly fewer of them than lines.
_LONE_LABELS, _ENOUGH_LINES, _FEW_LINES = 0.1, 300, 4

log = logging.getLogger("tallybayes")


class _Split(NamedTuple):
    """The first rows that are not empty, as one separator has them."""

    separator: str
    rows: list[list[str]]
    ends: list[int]  # the line on which each ends

    @classmethod
    def of(cls, lines: list[str], separator: str) -> "_Split":
        if separator == "\t" and len({line.count("\t") for line in lines if line.strip()}) == 1:
            lines = [_STRAY_QUOTE.sub("", line) for line in lines[: 2 * _HEAD_ROWS]]
        reader, split, size = csv.reader(lines, delimiter=separator), cls(separator, [], []), 0
        for row in reader:
            if any(map(str.strip, row)):
                split.rows.append(row)
                split.ends.append(reader.line_num)
                size += sum(map(len, row))
            if len(split.rows) >= (_HEAD_ROWS if size < _HEAD_CHARACTERS else _HEAD_ROWS // 3):
                break
        return split

    @property
    def width(self) -> int:
        return Counter(map(len, reversed(self.rows))).most_common(1)[0][0] if self.rows else 0

    def is_regular(self, start: int | None = None) -> bool:
        """Whether nearly all rows are equally wide, from ``start`` or after any title."""
        widths = list(map(len, self.rows))
        start = widths.index(self.width) if start is None else start
        alike = widths[start:].count(widths[start])
        return alike >= _REGULAR * (len(widths) - start) and alike >= min(start, 2)

    @property
    def is_prose(self) -> bool:
        """Whether the separators are punctuation, as when each line has a comma by chance."""
        cells = [cell for row in self.rows for cell in row[1:]]
        spaced = sum(cell.startswith(" ") for cell in cells)
        is_spaced = self.width <= _TITLE_ROWS and 2 * spaced >= len(cells)
        return self.separator != "\t" and (is_spaced or len(self.rows) == 1)


Layout: TypeAlias = tuple[_Split, int | None]  # the rows, and which of them is the header


def sniff(source: Source, options: FileOptions, hints: Hints) -> Reader:
    encoding = find_encoding(source.name, source.chunks(CHUNK_BYTES), options.encoding)
    blocks = filter(bytes.strip, blocks_of(source, encoding, CHUNK_BYTES))
    head = list(islice(lines_of(islice(blocks, 1)), _HEAD_LINES))
    if not (first := next(filter(str.strip, head), "")):
        raise Error(f"{source.name}: the file is empty")
    if _WIDE_CHARACTERS.match(first):
        raise not_valid(source.name, encoding)
    form = options.form or _evident_form(source.name, first)
    if form == "jsonl":
        return JsonLines.of(source, encoding)
    if form in (None, "csv"):
        is_csv = bool(form or _CSV_NAME.search(source.name))
        if found := _as_delimited(source.name, head, is_csv, options.header, hints):
            split, header = found
            names = numbered(split.width) if header is None else split.rows[header]
            check_width(source.name, len(names))
            skipped = 0 if header is None else split.ends[header]
            return Delimited(encoding, split.separator, skipped, names, header is not None)
    has_header = options.header
    if has_header is None:
        words = [plain_name(word) for word in first[:100].split()]
        has_header = len(words) == 1 + hints.is_labelled and set(words) <= USUAL_NAMES
    skipped = head.index(first) + 1 if has_header else 0
    if form in (None, "csv"):
        form = _form_of_lines(source.name, head[skipped:], hints)
    return PlainLines(encoding, form, skipped)


def _evident_form(name: str, first: str) -> str | None:
    if _JSON_NAME.search(name) or _JSON_START.match(first):
        return "jsonl"
    return "fasttext" if MARK in first and _FASTTEXT.search(first) else None


def _form_of_lines(name: str, head: list[str], hints: Hints) -> str:
    if not hints.is_labelled:
        return "lines"
    lines = list(filter(str.strip, head))
    # Questions, too, start with a few words again and again, so a model's classes are surer.
    known = sum(plain_name(line.split(None, 1)[0][:200]) in hints.classes for line in lines)
    if not (2 * known > len(lines) if hints.classes else _start_with_labels(lines)):
        raise Error(
            f"{name}: no labels were found, in a column or at the start of each line; "
            "if it has them, name its form with --input-format"
        )
    log.warning("%s: taking each line's first word for its label.", name)
    return "words"


def _as_delimited(
    name: str, head: list[str], is_csv: bool, has_header: bool | None, hints: Hints
) -> Layout | None:
    """Nothing, if the lines have no columns. ``is_csv`` is what the file's name or user says."""
    if any(has_endless_fields(line, separator) for line in head for separator in _SEPARATORS):
        check_width(name, MAX_COLUMNS + 1)
    text = "".join(head)
    splits = [_Split.of(head, separator) for separator in _SEPARATORS if separator in text]
    splits = [split for split in splits or [_Split.of(head, ",")] if split.rows]
    if has_header is not False and (named := _by_names(splits, is_csv, hints)):
        split, row = named
        if len(split.rows[row]) > 1:
            return named
        # One column has no separator to go by, and then commas are the usual thing to quote.
        is_list = not row and plain_name(split.rows[0][0]) in TEXT_NAMES
        if is_list and not (is_csv or hints.is_labelled or _is_one_column(head)):
            return None
        return split._replace(separator=","), row
    if found := _by_shape(splits, text, is_csv, has_header, hints):
        return found
    if is_csv and not hints.is_labelled and _is_one_column(head) and _is_strict(text):
        column = _Split.of(head, ",")
        is_named = has_header is None and plain_name(column.rows[0][0]) in TEXT_NAMES
        return column, 0 if has_header or is_named else None
    return None


def _by_names(splits: list[_Split], is_csv: bool, hints: Hints) -> tuple[_Split, int] | None:
    """The separator and row that give the most of the wanted names."""
    found = []
    for split in splits:
        matches, row = named_header(split.rows, hints.names)
        # Lower down, one name could as well be a word in a line of text.
        is_sure = matches > 1 or not row or is_csv
        follows_title = row <= _TITLE_ROWS and len(split.rows[row]) > 1 and split.is_regular(row)
        if matches and (is_sure or follows_title):
            found.append(((matches, len(split.rows[row]) > 1, -split.ends[row]), split, row))
    return max(found, key=lambda each: each[0])[1:] if found else None


def _by_shape(
    splits: list[_Split], text: str, is_csv: bool, has_header: bool | None, hints: Hints
) -> Layout | None:
    """The first separator that gives rows of one width."""
    wide = [split for split in splits if split.width > 1]
    regular = [split for split in wide if split.is_regular()]
    if not regular and is_csv and hints.is_labelled:
        regular = wide[-1:]  # reading it will then name the first bad row
    for split in regular:
        header = guessed_header(split.rows) if has_header is not False else None
        if has_header and header is None:
            header = list(map(len, split.rows)).index(split.width)
        is_named = header is not None and named_header(split.rows, USUAL_NAMES).matches
        # Texts to predict are taken whole, unless tabs or quotes show that there are columns.
        is_marked = split.separator == "\t" or f'{split.separator}"' in text
        may_split = hints.is_labelled or not hints.is_text or is_marked or has_header
        if is_csv or is_named or (may_split and not split.is_prose):
            return split, header
    return None


def _is_one_column(head: list[str]) -> bool:
    return set(map(len, _Split.of(head, ",").rows)) == {1}


def _is_strict(text: str) -> bool:
    try:
        return any(list(csv.reader(io.StringIO(text, newline=""), strict=True)))
    except csv.Error as error:
        return "unexpected end" in str(error)  # the head may stop inside a field


def _start_with_labels(lines: list[str]) -> bool:
    counts = Counter(line.split(None, 1)[0] for line in lines)
    if not any(len(line.split(None, 1)) > 1 for line in lines):
        return False
    if all(word[-1].isdigit() for word in counts) and any(map(_FRACTION.fullmatch, counts)):
        return False  # measurements with spaces between them
    if len(lines) >= _ENOUGH_LINES:
        return list(counts.values()).count(1) <= _LONE_LABELS * len(lines)
    return len(counts) <= max(2, 0.4 * len(lines)) + (len(lines) > _FEW_LINES)
