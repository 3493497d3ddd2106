import os
import pickle
import subprocess
from contextlib import suppress
from html.parser import HTMLParser

import pytest
from hypothesis import given

import tallybayes as tb
from tallybayes.core.display.markup import highlighted
from tallybayes.core.display.shading import runs_of
from tallybayes.core.words import printable
from tests.support import COMMAND, any_texts, invoke, reviews, spawn


@pytest.fixture(scope="module")
def classifier():
    return tb.TextClassifier().fit(*reviews())


def read_html(markup):
    """Its tags, and its text."""
    parser, tags, pieces = HTMLParser(), set(), []
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    parser.handle_data = pieces.append
    parser.feed(markup)
    return tags, "".join(pieces)


def test_an_explanation_is_still_a_tuple_of_seven(classifier):
    explanation = classifier.explain("Cold soup")
    fields = ("label", "probability", "rival", "score", "baseline", "terms", "spans")
    assert explanation._fields == fields
    assert explanation == tb.Explanation(*explanation)
    assert repr(explanation).startswith("Explanation(label='bad'")
    assert pickle.loads(pickle.dumps(explanation))._repr_html_() == explanation._repr_html_()


def test_it_prints_as_the_command_does(classifier, tmp_path):
    classifier.save(model := tmp_path / "model")
    for text in ("The soup was cold, 太慢了", "zzzz"):
        assert f"{classifier.explain(text)}\n" == invoke("explain", model, "--input", text).stdout


def test_each_side_has_its_shade():
    films = tb.TextClassifier().fit(["fine", "fine too", "dull"], ["good", "good", "bad"])
    explanation = films.explain("zzz fine qqq dull zzz")
    levels = {text.strip(): level for text, level in runs_of(explanation)}
    sign = 1 if explanation.label == "good" else -1
    assert sign * levels["dull"] < levels["zzz"] == 0 < sign * levels["fine"]


def test_a_long_text_is_cut_to_its_evidence(classifier):
    runs = runs_of(classifier.explain("zzz " * 900 + "delicious" + " qqq" * 900), 100)
    assert [text for text, level in runs if level] == ["delicious"]
    assert len("".join(text for text, _ in runs)) == len("…  …") + 100


@given(text=any_texts)
def test_highlighting_keeps_the_text_as_text(classifier, text):
    text = f"<i>cold</i> &amp; {' '.join(text.split())}"
    tags, shown = read_html(highlighted(classifier.explain(text)))
    assert tags == {"p", "mark"}
    assert shown.startswith(printable(text))


def test_a_notebook_shows_a_rows_cells():
    table = tb.TableClassifier(model="naive").fit({"<u>": ["<i>", "x"] * 5}, ["<s>", "z"] * 5)
    tags, shown = read_html(table.explain({"<u>": "<i>"})._repr_html_())
    assert tags == {"div", "p", "b", "mark", "table", "tr", "th", "td"}
    assert "<s>, with probability" in shown
    assert "<u> = <i>" in shown


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_colours_but_none_of_the_texts_own(classifier, tmp_path, no_colour):
    classifier.save(model := tmp_path / "model")
    screen, terminal = pytest.importorskip("pty").openpty()
    command = (*COMMAND, "explain", model, "--input", "delicious \x1b[2J")
    pipes = {"capture_output": False, "stdout": terminal, "stderr": subprocess.DEVNULL}
    spawn(*command, env={"NO_COLOR": no_colour}, **pipes)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # which is how Linux ends a terminal's output
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert b"delicious" in shown
    assert b"\x1b[2J" not in shown
    assert (b"\x1b[48;5;" in shown) != bool(no_colour)
