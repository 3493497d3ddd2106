"""Polars and the standard library read any file alike."""

import csv
import io
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tallybayes import Error
from tallybayes.sources import delimited
from tallybayes.sources.source import Source

SEPARATORS = st.sampled_from(",;\t\t")
ENDS = st.sampled_from(["\n", "\r\n"])
SIZES = st.sampled_from([7, 30, 150, 10_000])
NAMES = ["a", "b", "c"]


def batches(text, separator, width, size, in_bulk):
    data = io.BytesIO(b"header\n" + text.encode())
    source = Source("data", data, data, len(data.getvalue()))
    reader = delimited.Delimited("utf-8", separator, 1, NAMES[:width], True)
    with patch.multiple(delimited, _BULK_BYTES=0 if in_bulk else 10**12, _ROWS_AHEAD=2):
        return list(reader.batches(source, NAMES[:1], True, size))


def outcome(*arguments):
    try:
        return [
            (int(number), [cell or "" for cell in cells])
            for batch in batches(*arguments)
            for number, *cells in zip(batch.numbers, *batch.columns, strict=True)
        ]
    except Error as error:
        return str(error)


def assert_alike(*arguments):
    assert outcome(*arguments, True) == outcome(*arguments, False)


def grids(cells):
    return st.integers(1, 3).flatmap(
        lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1)
    )


@settings(max_examples=300)
@given(grids(st.text('x好,;\t"\n\r #\ufeff\0\x1f\u3000', max_size=4)), SEPARATORS, ENDS, SIZES)
@example([["\ufeffx", "y"]], ",", "\n", 150)
@example([["x^", "starts as zlib does"]], ",", "\n", 150)
@example([["x", "y"], ["\x1f", ""]], ",", "\n", 150)
def test_proper_files(rows, separator, end, size):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=end).writerows(rows)
    assert_alike(text.getvalue(), separator, len(rows[0]), size)


@settings(max_examples=500)
@given(
    grids(st.sampled_from(["x", "", '"x', 'x"', '"x"', '"x""y"', '""', '"', 'x"y', '"x"y', "x\n"])),
    SEPARATORS,
    ENDS,
    SIZES,
)
def test_files_that_quote_nothing(rows, separator, end, size):
    text = "".join(separator.join(row) + end for row in rows)
    assert_alike(text, separator, len(rows[0]), size)


@settings(max_examples=300)
@given(st.text('xx,,\t\t"\n\n\r ', max_size=30), st.sampled_from(",\t"), st.integers(1, 3), SIZES)
def test_any_characters_after_regular_rows(text, separator, width, size):
    assert_alike((separator.join("x" * width) + "\n") * 3 + text, separator, width, size)


@pytest.mark.parametrize(("row", "separator"), [('x,"y\n""z"""\r\n', ","), ('x\t"y\n', "\t")])
def test_polars_reads_quoted_fields_and_stray_quotes_itself(row, separator):
    assert hasattr(batches(row * 9, separator, 2, 10_000, True)[0].columns[0], "dtype")
