"""People's files, as they saved them, through the commands and `read`."""

import csv
import gzip
import io
import json
from datetime import date
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import tallybayes as tb
from tests.support import REVIEWS, ROOT, invoke, refusal, reviews

TEXTS, LABELS = reviews()
ROWS = list(zip(LABELS, TEXTS, strict=True))
CORPUS = [("label", "text"), *ROWS]
with (ROOT / "examples/customers/train.csv").open(encoding="utf-8") as file:
    TABLE = [[*row[1:7], row[-1].replace("churned", "label")] for row in csv.reader(file)][:150]


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def as_lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row) + "\n" for row in rows)


def as_json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


def as_parquet(rows):
    pl.DataFrame(rows[1:], rows[0], orient="row").write_parquet(data := io.BytesIO())
    return data.getvalue()


def as_workbook(**sheets):
    options = {"strings_to_numbers": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                for place, cell in enumerate(row):
                    if cell == "#NAME?":
                        sheet.write_formula(number, place, "=-typed", None, cell)
                    else:
                        sheet.write(number, place, cell)
    return data.getvalue()


def write(content, name="data"):
    """A mapping is a folder."""
    if isinstance(content, dict):
        for file, inner in content.items():
            write(inner, f"{name}/{file}")
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def forms_of(rows):
    header, *body = rows
    loose = [f" {name.upper()} " for name in header]
    return {
        "csv": as_csv(rows),
        "bom": as_csv(rows).encode("utf-8-sig"),
        "gbk": as_csv(rows).encode("gbk"),
        "utf-16": as_csv(rows, "\t").encode("utf-16"),
        "bars": as_csv(rows, "|"),
        "untidy": as_csv([["Export"], [], loose, body[0], [""] * len(header), *body[1:]], ";"),
        "gzip": gzip.compress(as_csv(rows).encode()),
        "json lines": as_json_lines(rows),
        "parquet": as_parquet(rows),
        "workbook": as_workbook(Notes=[["By Ann"]], Data=[["Export"], [], *rows]),
        "parts": {"0.csv": as_csv(rows[:40]), "1.csv": as_csv([header, *rows[40:]]), "_DONE": ""},
    }


FORMS = {
    "text": forms_of(CORPUS)
    | {
        "no header": as_csv(ROWS),
        "tabs, label last": as_lines("{1}\t{0}"),
        "workbook, no header": as_workbook(Data=ROWS),
        "chinese names": as_csv([("类别", "评论"), *ROWS]).encode("gbk"),
        "fasttext": as_lines("__label__{} {}"),
        "fasttext, label last": as_lines("{1} __label__{0}"),
        "words": as_lines("{} {}"),
        "folders": {f"{label}/{at:02}.txt": text for at, (label, text) in enumerate(ROWS)},
    },
    "table": forms_of(TABLE)
    | {
        "decimal commas": as_csv(TABLE, ";").replace(".", ","),
    },
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    for kind, forms in FORMS.items():
        invoke("train", write(forms["csv"], folder / f"{kind}.csv"), "-o", folder / kind)
    return {kind: folder / kind for kind in FORMS}


def predicted(model, *data, **options):
    lines = invoke("predict", model, *data, "--format", "jsonl", **options).stdout.splitlines()
    return [json.loads(line)["probability"] for line in lines]


def figures(model, data, *options):
    found = json.loads(invoke("evaluate", model, data, "--json", *options).stdout)
    return found["rows"], found["correct"], pytest.approx(found["log_loss"], abs=1e-6)


@pytest.mark.parametrize(("kind", "form"), [(kind, form) for kind in FORMS for form in FORMS[kind]])
def test_every_form_does_what_the_clean_file_does(kind, form, models):
    model, clean, data = models[kind], f"{models[kind]}.csv", write(FORMS[kind][form])
    invoke("train", data, "-o", "own")
    assert figures("own", clean) == figures(model, data) == figures(model, clean)

    options = ["--input-format", "words"] * (form == "words")
    own, usual = predicted(model, data, *options), predicted(model, clean)
    assert sorted(own) == pytest.approx(sorted(usual))
    explained = invoke("explain", model, data, "--row", 45, "--json", *options).stdout
    assert json.loads(explained)["probability"] == pytest.approx(own[44])

    assert f"now has {2 * len(usual)} " in invoke("learn", "own", data).stderr
    inputs, labels = tb.read(data)
    assert sorted(labels) == sorted(tb.read(clean).y)
    assert tb.load(model).predict_proba(inputs).max(axis=1).tolist() == pytest.approx(own)


@pytest.mark.parametrize("form", ["csv", "gzip", "parquet", "workbook", "fasttext", "no header"])
def test_standard_input_is_read_as_a_file_is(form, models):
    own = predicted(models["text"], "-", stdin=FORMS["text"][form])
    assert own == predicted(models["text"], REVIEWS / "train.csv")


def test_files_of_several_forms_train_one_model():
    names = [write(FORMS["text"][form], form) for form in ("chinese names", "fasttext", "folders")]
    assert "Learned 240 texts in 2 classes" in invoke("train", *names, "-o", "model").stderr


def test_a_table_without_a_header_goes_by_places(models):
    assert (
        "without a header"
        in invoke("train", write(as_csv(TABLE[1:])), "-o", "own", "--label", 7).stderr
    )
    usual = pytest.approx(predicted(models["table"], f"{models['table']}.csv"))
    bare = write(as_csv(row[:-1] for row in TABLE[1:]), "bare")
    for model in ("own", models["table"]):
        assert predicted(model, bare) == usual
        assert predicted(model, "data") == usual


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("gbk", "送餐很快，味道也不错，下次还会再点"),
        ("big5", "服務很好，我很喜歡這家餐廳的菜"),
        ("cp1252", "Très bon café, mais l’hôtel était fermé à Noël"),
    ],
)
def test_excels_encodings_are_detected(encoding, text):
    content = as_csv([("label", "text"), ("a", text), ("b", "plain")]).encode(encoding)
    assert [text, "plain"] == tb.read(write(content)).X


@pytest.mark.parametrize(
    "lines",
    [
        TEXTS,
        ["good food", "good staff", "", "bad food"],
        ["costs 1,000 now", "only 2,000 left"],
        ["很好,很快", "不好,太慢", "还行,一般"],
        ['"Wow', '{"a" is odd', 'fine"'],
        ['{"a" is odd', "fine"],
    ],
)
def test_unlabelled_lines_are_taken_whole(lines, models):
    output = invoke("predict", models["text"], write("\n".join(lines))).stdout
    assert [row[0] for row in csv.reader(io.StringIO(output))] == ["text", *lines]


def test_lines_under_the_word_text_may_have_commas():
    assert tb.read(write("text\nhot, fresh\ncold\n"), labelled=False).X == ["hot, fresh", "cold"]


@pytest.mark.parametrize(
    "first", ['"Wow', '"Wow" he said', '5" tall', "这个很好吃，我很喜欢这家店的菜"]
)
@pytest.mark.parametrize("pattern", ["{0}\t{1}", "{1}\t{0}"])
def test_tabs_without_a_header_keep_every_row_and_stray_quote(first, pattern):
    rows = [("rare", first + " and then some more words"), *ROWS, ("bad", 'the end"')]
    inputs, labels = tb.read(write(as_lines(pattern, rows)))
    assert list(zip(labels, inputs, strict=True)) == rows


def test_a_guessed_header_is_announced_and_can_be_denied():
    data = write(as_csv([("v1", "v2"), *ROWS]))
    assert "starts 'v1', 'v2'; --no-header" in invoke("train", data, "-o", "model").stderr
    assert (len(tb.read(data).y), len(tb.read(data, header=False).y)) == (80, 81)


@pytest.mark.parametrize(
    "form", ["{},{}", "{} {}", "__label__{} {}", '{{"label":"{}","text":"{}"}}']
)
def test_labels_take_the_type_of_a_model_fitted_on_integers(form):
    rows = [(1, "hot tasty"), (2, "cold stale")] * 10
    tb.TextClassifier().fit(["hot tasty", "cold stale"], [1, 2]).save("model")
    assert figures("model", write(as_lines(form, rows)))[:2] == (20, 20)
    invoke("learn", "model", "data")
    assert tb.load("model").classes_.tolist() == [1, 2]


GAPS = [*CORPUS, ("good", ""), ("", "no label")]


@pytest.mark.parametrize(
    "content",
    [
        as_csv(GAPS),
        as_workbook(Data=GAPS),
        as_json_lines(GAPS),
        FORMS["text"]["fasttext"] + "__label__good\nno label\n",
        FORMS["text"]["folders"] | {"good/empty": "", "README": "no label", ".DS_Store": b"\xff"},
    ],
    ids=["csv", "workbook", "json lines", "fasttext", "folders"],
)
def test_an_empty_text_is_learned_and_a_row_without_a_label_is_counted(content):
    notices = invoke("train", write(content), "-o", "model").stderr
    assert notices.count("skipped 1 row with no label") == 1
    assert "Learned 81 texts" in notices


@pytest.mark.parametrize("form", [as_csv, lambda rows: as_workbook(Data=rows)])
@pytest.mark.parametrize("mark", ["NA", "?", "", "#DIV/0!"])
def test_marks_are_categories_among_categories_and_gaps_among_numbers(form, mark):
    rows = [("region", "size", "label"), *[("NA", 1.5, "a"), ("None", 2.5, "b")] * 10]
    invoke("train", write(form(rows)), "-o", "model")
    assert tb.read("data").X["region"].to_list()[:2] == ["NA", "None"]
    gap, marked = predicted("model", write(form([rows[0], ("NA", "", "a"), ("NA", mark, "a")])))
    assert gap == marked > 0.5


def test_a_postcode_is_a_category():
    rows = [("zip", "label"), *[("01234", "a"), ("1234", "b")] * 10]
    assert "category: zip" in invoke("train", write(as_csv(rows)), "-o", "model").stderr
    assert figures("model", "data")[:2] == (20, 20)


def test_an_identifier_is_left_out_and_a_copy_of_the_label_is_named():
    rows = [[at, *row, row[-1]] for at, row in enumerate(TABLE[1:])]
    data = write(as_csv([["id", *TABLE[0], "again"], *rows]))
    notices = invoke("train", data, "-o", "model").stderr
    assert "'id' identifies rows" in notices
    assert "'again'" in notices


def test_columns_are_matched_by_name(models):
    model = models["table"]
    shuffled = write(as_csv(["extra", *reversed(row)] for row in TABLE))
    assert predicted(model, shuffled) == predicted(model, f"{model}.csv")
    assert "no column 'age'" in refusal("predict", model, write(as_csv(row[1:] for row in TABLE)))


def test_formulas_are_written_as_text_and_numbers_as_numbers(models):
    output = invoke("predict", models["text"], write("=1+1\n+x\n-x\n@x\n-1\n")).stdout
    firsts = [row[0] for row in csv.reader(io.StringIO(output))]
    assert firsts[1:] == ["'=1+1", "'+x", "'-x", "'@x", "-1"]


def test_a_workbooks_cells_are_read_as_they_show():
    rows = [
        ("small", "day", "flag", "note", "label"),
        (1.25e-12, date(2020, 1, 2), True, "NULL", 1),
        (13800138000, date(2021, 3, 4), False, "#NAME?", 0),
    ]
    inputs, labels = tb.read(write(as_workbook(Data=rows)), table=True)
    assert labels == ["1", "0"]
    assert inputs.rows() == [
        ("1.25e-12", "2020-01-02", "true", "NULL"),
        ("13800138000", "2021-03-04", "false", None),
    ]


def test_a_key_that_comes_too_late_is_named():
    content = '{"size": 1, "label": "a"}\n' * 45_000 + '{"size": 2, "late": 1, "label": "b"}\n'
    notices = invoke("train", write(content), "-o", "model", "--model", "naive").stderr
    assert notices.count("leaving out 'late'") == 1


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (as_workbook(Old=CORPUS, New=CORPUS), ("--sheet", "New")),
        (as_csv([[*TABLE[0][:-1], "left"], *TABLE[1:]]), ("--label", "left")),
        (as_lines("{1}"), ("--input-format", "words")),
        ("".join(f"{n % 7}.5 {n} a\n" for n in range(60)), ("--input-format", "words")),
        (as_csv(CORPUS[:5], "\t").encode("utf-16-le"), ("--encoding", "utf-16-le")),
    ],
    ids=["sheets", "labels", "no labels", "measurements", "utf-16 without its mark"],
)
def test_an_ambiguous_file_stops_and_names_the_option(content, options):
    assert options[0] in refusal("train", write(content), "-o", "model")
    assert "Learned" in invoke("train", "data", "-o", "model", *options).stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("__label__a x\n__label__a __label__b y\n", "line 2: there are 2 labels"),
        ({"train/a/1": "x", "test/a/1": "y"}, "train and test are not classes"),
        (FORMS["text"]["workbook"][:-99], "damaged workbook"),
        (as_workbook(Data=[]), "the workbook is empty"),
    ],
    ids=["two labels", "splits", "damaged", "empty"],
)
def test_a_bad_file_gets_one_line(content, message):
    assert message in refusal("train", write(content), "-o", "model")


def test_read_needs_a_file():
    with pytest.raises(tb.Error, match="no files"):
        tb.read([])


def test_a_model_learns_first_words_only_if_they_are_its_classes():
    invoke("train", REVIEWS / "train.csv", "-o", "model")
    assert "--input-format" in refusal("learn", "model", write("What is it\nWho is it\n" * 20))
    assert "Learned 1 text" in invoke("learn", "model", write("good hot and tasty\n")).stderr


def test_a_header_repeated_in_joined_files_is_not_a_class(tmp_path):
    (path := tmp_path / "joined.csv").write_text("label,text\na,one\nb,two\n" * 2)
    assert "line 4: this repeats the header" in refusal("train", path, "-o", tmp_path / "model")


def test_a_later_file_that_lacks_a_column_is_named(tmp_path):
    (first := tmp_path / "first.csv").write_text("age,size,label\n1,2,a\n3,4,b\n")
    (later := tmp_path / "later.csv").write_text("age,label\n1,a\n")
    assert "later.csv: there is no column 'size'" in refusal(
        "train", first, later, "-o", tmp_path / "model"
    )


@pytest.mark.parametrize("gap", [98, 99, 100, 5000])
@pytest.mark.parametrize("top", [[], [["Export"]], [[" "]]])
def test_a_sheet_may_start_far_down(top, gap):
    data = write(as_workbook(Empty=[], Data=[*top, *[[]] * gap, *CORPUS]))
    assert tb.read(data) == (TEXTS, LABELS)


def test_a_sheet_without_a_header_may_start_far_down():
    assert tb.read(write(as_workbook(Data=[*[[]] * 150, *ROWS]))) == (TEXTS, LABELS)


@pytest.mark.parametrize("form", [as_csv, lambda rows: as_workbook(Data=rows)])
@pytest.mark.parametrize(
    "first",
    [
        ("spam", "Win a free prize today"),
        ("Review", "It was fine, I think."),
        ("评论", "这家店的菜很好吃我很喜欢"),
    ],
)
def test_a_rare_label_that_is_a_usual_name_keeps_its_row(first, form):
    texts, labels = tb.read(write(form([first, *ROWS])))
    assert list(zip(labels, texts, strict=True)) == [first, *ROWS]


def test_a_rare_label_that_is_a_usual_name_keeps_its_row_of_numbers():
    rows = [("spam", 1.5, 2.5), *((label, at / 7, at / 3) for at, label in enumerate(LABELS))]
    assert tb.read(write(as_csv(rows))).y == ["spam", *LABELS]


@pytest.mark.parametrize(
    "first",
    [
        ("spam", "Win now"),
        ("spam", "Do you want a prize?"),
        ("category", "Full text of the review"),
    ],
)
def test_a_header_that_could_be_a_row_is_announced(first):
    data = write(as_csv([first, *ROWS]))
    assert "--no-header" in invoke("train", data, "-o", "model").stderr
    assert "header" not in invoke("train", data, "-o", "model", "--label", first[0]).stderr


@pytest.mark.parametrize(
    "header", [("category", "full text"), ("mood", "review"), ("spam", "message")]
)
def test_a_header_with_a_sure_name_needs_no_notice(header):
    data = write(as_csv([header, *ROWS]))
    assert "header" not in invoke("train", data, "-o", "model").stderr
    assert tb.read(data) == (TEXTS, LABELS)
