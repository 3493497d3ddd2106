import csv
import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tallybayes import Error
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.datasets.roles import Roles
from tallybayes.sources import batch as batch_module
from tallybayes.sources import parquet
from tallybayes.sources.cells import LabelReader
from tallybayes.sources.options import FileOptions
from tests.support import reviews

TEXTS, LABELS = reviews()
TEXTS[0] += '\n"Quoted", on a second line'
ROWS = list(zip(LABELS, TEXTS, strict=True))


def as_csv(rows=ROWS, header=("label", "text"), **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows([header, *rows])
    return text.getvalue()


def as_json_lines(names=("label", "text")):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n\n" for row in ROWS)


def as_parquet(rows=ROWS):
    pl.DataFrame(rows, ["label", "text"], orient="row").write_parquet(data := io.BytesIO())
    return data.getvalue()


def read(folder, content, classes=(), **options):
    (path := folder / "data").write_bytes(content.encode() if isinstance(content, str) else content)
    reader, rows = LabelReader(classes), []
    with Dataset([str(path)], DataOptions("label", ("text",), FileOptions(**options))) as dataset:
        (part,) = dataset.parts(Roles("label", ("text",)), True)
        for batch in part.batches(whole=False):
            found, places = reader.labels_of(batch, part.roles.label)
            rows += zip(
                [[*found, None][place] for place in places], part.inputs_of(batch), strict=True
            )
    return rows


FORMS = {
    "csv": as_csv(),
    "gzip": gzip.compress(as_csv().encode()),
    "bom": as_csv().encode("utf-8-sig"),
    "gbk": as_csv().encode("gbk"),
    "utf-16 with tabs": as_csv(delimiter="\t").encode("utf-16"),
    "semicolons": as_csv(delimiter=";"),
    "old mac line ends": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title and empty rows": "Reviews, by text\n\n" + as_csv([ROWS[0], (), ("", " "), *ROWS[1:]]),
    "loose header": as_csv(header=(" Label", "TEXT ")),
    "loose labels": as_csv([(" GOOD ", TEXTS[0]), *ROWS[1:-1], ("ｂａｄ", TEXTS[-1])]),
    "other columns": as_csv(
        [(text, 1, label, "") for label, text in ROWS], ("text", "id", "label")
    ),
    "json lines": as_json_lines(),
    "json lines, loose keys": as_json_lines(("Label", "Text")),
    "json lines, gzip": gzip.compress(as_json_lines().encode()),
    "parquet": as_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("batch_size", [700, 1 << 20])
def test_every_form_of_a_file_gives_the_same_rows(form, batch_size, tmp_path, monkeypatch):
    monkeypatch.setattr(batch_module, "BATCH_CHARACTERS", batch_size)
    monkeypatch.setattr(parquet, "_ROWS_AT_ONCE", 7)
    assert read(tmp_path, FORMS[form]) == ROWS


@given(st.lists(st.text(',;\t"\n\r a{', max_size=6), min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives_csv(tmp_path_factory, texts, separator):
    rows = [("x", text.replace("\t", "") if separator == "\t" else text) for text in texts]
    assert read(tmp_path_factory.mktemp("csv"), as_csv(rows, delimiter=separator)) == rows


def test_an_encoding_is_found_when_its_first_sign_comes_late(tmp_path):
    rows = [("good", "plain " * 100)] * 4000 + ROWS
    assert read(tmp_path, as_csv(rows).encode("gbk")) == rows


def test_cells_are_read_as_typed(tmp_path):
    rows = read(tmp_path, 'label,text\nNA,None\n007,5" tall\n,no label\n1,\n')
    assert rows == [("NA", "None"), ("007", '5" tall'), (None, "no label"), ("1", "")]


def test_labels_take_the_models_type_and_spelling(tmp_path):
    assert read(tmp_path, "label,text\n1,a\n2.0,b", (1, 3)) == [(1, "a"), (2, "b")]
    assert read(tmp_path, "label,text\nTRUE,a", (False,)) == [(True, "a")]
    assert read(tmp_path, '{"label": 1, "text": 5}', ("1",)) == [("1", "5")]
    assert read(tmp_path, "label,text\nspam,a\nA,b\na,c", ("A", "Spam", "a")) == [
        ("Spam", "a"),
        ("A", "b"),
        ("a", "c"),
    ]
    assert read(tmp_path, as_parquet([(1, "a"), (None, None)])) == [(1, "a"), (None, "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "data: the file is empty"),
        ("\n \n", "data: the file is empty"),
        ("stars;body\n1;x", "no column 'label', only 'stars', 'body'"),
        ("label,text,text\n", "2 columns called 'text'"),
        (
            'label,text\na,"x\ny"\nb,one, two\n',
            "line 4: the header has 2 fields, and this row has 3",
        ),
        ("label,text\na,x\nb\n", "line 3: .* this row has 1"),
        ('label,text\na,x\nb,"open\nc,y\n', "line 3: a quote is never closed"),
        ('label,text\na,"x" y\n', "line 2: text follows a closing quote"),
        ('{"label": "a", "text": "x"}\n{"label"\n', "line 2: not a line of JSON"),
        ('{"label": "a", "text": "x"}\n[1]\n', "line 2: not a JSON object"),
        ('{"label": "a", "text": "x"}\n' + "[" * 100_000, "line 2: .* nested too deeply"),
        ('{"label": ["a"], "text": "x"}', "line 1: the label is a list"),
        ('{"label": "a", "text": {}}', "line 1: 'text' holds a dict"),
        (
            '{"label": 1, "text": ""}\n{"label": "a", "text": ""}',
            "line 2: the label 'a' does not fit",
        ),
        (FORMS["gzip"][:-20], "gzip data is damaged"),
        (FORMS["parquet"][:-20], "Parquet file is damaged"),
        (bytes(range(256)) * 9, "not text, a workbook or Parquet"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_a_bad_file_is_refused_with_its_place_and_cause(content, message, tmp_path):
    with pytest.raises(Error, match=message):
        read(tmp_path, content)


def test_a_named_encoding_is_used_strictly(tmp_path):
    content = ("label,text\n" + "a,x\n" * 5000 + "b,café\n").encode("latin-1")
    assert read(tmp_path, content, encoding="latin-1")[-1] == ("b", "café")
    with pytest.raises(Error, match="line 5002: not valid utf-8"):
        read(tmp_path, content, encoding="utf-8")
    with pytest.raises(Error, match="no encoding called 'klingon'"):
        read(tmp_path, content, encoding="klingon")


@pytest.mark.parametrize("size", [60, 1 << 20])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\n\n"])
def test_json_lines_are_counted_across_batches(size, end, tmp_path, monkeypatch):
    monkeypatch.setattr(batch_module, "BATCH_CHARACTERS", size)
    start = ('{"label": "a", "text": "x"}' + end) * 9
    with pytest.raises(Error, match=f"line {start.count(chr(10)) + 1}: the label is a list"):
        read(tmp_path, start + '{"label": [], "text": "x"}')


@pytest.mark.parametrize("label", [2**63 - 1, -(2**63) - 1, 2**70 + 1])
def test_json_keeps_every_digit_of_a_long_number_and_a_lone_surrogate(label, tmp_path):
    for text in ("plain", "\ud800"):
        assert read(tmp_path, json.dumps({"label": label, "text": text})) == [(label, text)]


def test_a_stray_full_stop_makes_no_new_class(tmp_path):
    rows = read(tmp_path, "label,text\ngood.,a\ngood,b\ngood,c\n好,d\n好。,e\n.,f\n..,g\n")
    assert [label for label, _ in rows] == ["good", "good", "good", "好", "好", ".", ".."]
    assert read(tmp_path, "label,text\nNo.,a\nNo,b", ("No", "No.")) == [("No.", "a"), ("No", "b")]
