"""Telling from the start of a text file how it is laid out."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_COLUMNS
from tallybayes.sources.batch import Reader, check_width, numbered
from tallybayes.sources.decoding import CHUNK_BYTES, blocks_of, find_encoding, lines_of
from tallybayes.sources.delimited import Delimited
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
_JSON_START = re.compile(r'\s*\{\s*"')
_FASTTEXT = re.compile(rf"(^|\s){MARK}[^\s,]+,?(\s|$)")
# First words are labels if at most this part of the lines has one of its own; in a file too short
# to tell that, if there are clearly fewer of them than lines.
_LONE_LABELS, _ENOUGH_LINES, _FEW_LINES = 0.1, 300, 4


class _Split(NamedTuple):
    """The first rows that are not empty, as one separator has them."""

    separator: str
    rows: list[list[str]]
    ends: list[int]  # the line on which each ends

    @classmethod
    def of(cls, lines: list[str], separator: str) -> "_Split":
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


def sniff(source: Source, options: FileOptions, hints: Hints) -> Reader:
    encoding = find_encoding(source.name, source.chunks(CHUNK_BYTES), options.encoding)
    blocks = blocks_of(source, encoding, CHUNK_BYTES)
    head = list(islice(lines_of(islice(filter(bytes.strip, blocks), 1)), _HEAD_LINES))
    if not (filled := list(filter(str.strip, head))):
        raise Error(f"{source.name}: the file is empty")
    form = options.form
    if form == "jsonl" or (
        not form and (_JSON_NAME.search(source.name) or _JSON_START.match(filled[0]))
    ):
        return JsonLines.of(source, encoding)
    if not form and _FASTTEXT.search(filled[0]):
        form = "fasttext"
    if form in (None, "csv"):
        is_csv = bool(form or _CSV_NAME.search(source.name))
        if found := _as_delimited(source.name, head, is_csv, options.header, hints):
            split, header = found
            names = numbered(split.width) if header is None else split.rows[header]
            check_width(source.name, len(names))
            skipped = 0 if header is None else split.ends[header]
            return Delimited(encoding, split.separator, skipped, names, header is not None)
    words = [plain_name(word) for word in filled[0].split(None, 2)]
    has_header = options.header
    if has_header is None:
        has_header = hints.is_labelled and len(words) == 2 and set(words) <= USUAL_NAMES
    if not form and hints.is_labelled and not _start_with_labels(filled[has_header:]):
        raise Error(
            f"{source.name}: no labels were found, in a column or at the start of each line; "
            "if it has them, name its form with --input-format"
        )
    skipped = head.index(filled[0]) + 1 if has_header else 0
    return PlainLines(encoding, form or ("words" if hints.is_labelled else "lines"), skipped)


def _as_delimited(
    name: str, head: list[str], is_csv: bool, has_header: bool | None, hints: Hints
) -> tuple[_Split, int | None] | None:
    """The rows, and which of them is the header."""
    for line in head:
        if len(line) > 100 * MAX_COLUMNS and '"' not in line:  # before it is split
            check_width(name, max(map(line.count, _SEPARATORS)) // 100)
    text = "".join(head)
    splits = [_Split.of(head, separator) for separator in _SEPARATORS if separator in text]
    splits = [split for split in splits or [_Split.of(head, ",")] if split.rows]
    if has_header is not False and (found := _with_names(splits, is_csv, hints)):
        return found
    wide = [split for split in splits if split.width > 1]
    regular = [split for split in wide if split.is_regular()]
    for split in regular or wide[-1:] * (is_csv and hints.is_labelled):
        header = guessed_header(split.rows) if has_header is not False else None
        if has_header and header is None:
            header = list(map(len, split.rows)).index(split.width)
        is_named = header is not None and named_header(split.rows, USUAL_NAMES).matches
        if is_csv or is_named or not split.is_prose:
            return split, header
    column = _Split.of(head, ",")
    if is_csv and not hints.is_labelled and set(map(len, column.rows)) == {1} and _is_strict(text):
        is_named = has_header is None and plain_name(column.rows[0][0]) in TEXT_NAMES
        return column, 0 if has_header or is_named else None
    return None


def _with_names(splits: list[_Split], is_csv: bool, hints: Hints) -> tuple[_Split, int] | None:
    found = []
    for split in splits:
        matches, row = named_header(split.rows, hints.names)
        # Lower down, one name could as well be a word in a line of text.
        is_sure = matches > 1 or not row or is_csv
        if matches and (
            is_sure or (split.is_regular(row) and row <= _TITLE_ROWS < len(split.rows[row]) + 2)
        ):
            found.append(((matches, len(split.rows[row]) > 1, -split.ends[row]), split, row))
    if not found:
        return None
    _, split, row = max(found, key=lambda each: each[0])
    # One column has no separator to go by, and then commas are the usual thing to quote.
    return split if len(split.rows[row]) > 1 else split._replace(separator=","), row


def _is_strict(text: str) -> bool:
    try:
        return any(list(csv.reader(io.StringIO(text, newline=""), strict=True)))
    except csv.Error as error:
        return "unexpected end" in str(error)  # the head may stop inside a field


def _start_with_labels(lines: list[str]) -> bool:
    counts = Counter(line.split(None, 1)[0] for line in lines)
    if not any(len(line.split(None, 1)) > 1 for line in lines):
        return False
    if len(lines) >= _ENOUGH_LINES:
        return list(counts.values()).count(1) <= _LONE_LABELS * len(lines)
    return len(counts) <= max(2, 0.4 * len(lines)) + (len(lines) > _FEW_LINES)
