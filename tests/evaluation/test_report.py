import json
import shutil

import numpy as np
import pytest

import tallybayes as tb
from tallybayes import modelfile
from tallybayes.evaluation.findings import MISTAKES_KEPT, Findings
from tallybayes.evaluation.measuring import measure
from tallybayes.text.examples import Examples
from tests.browser import HEIGHT, WIDTH, select, texts
from tests.support import CUSTOMERS, REVIEWS, invoke, refusal, synthetic, write_rows

HEADER = ("label", "text")
MARKUP = "</title></svg><img src=x><script>document.title=1</script>\"'&amp;"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def open_report(browser, tmp_path):
    def run(*arguments):
        result = invoke(*arguments, "--json", "--report", "page.html")
        browser.get((tmp_path / "page.html").as_uri())
        assert browser.get_log("browser") == []
        assert select(browser, "script, img, link, iframe, [src], [href]") == []
        return json.loads(result.stdout)

    return run


def overflows(browser):
    return browser.execute_script(
        "const page = document.documentElement; return page.scrollWidth > page.clientWidth"
    )


def many_classes(count, name):
    """Each class has a word of its own, and one row with its neighbour's."""
    rows = [
        (name.format(label), f"{label + (row == 0)}word 第 {label * 5 + row} 行")
        for label in range(count)
        for row in range(5)
    ]
    return write_rows("many.csv", HEADER, *rows)


def test_findings_agree_with_the_probabilities_however_rows_are_batched():
    rows, labels = synthetic(900)
    classifier = tb.TextClassifier().fit(rows[:300], labels[:300])
    classifier.save("model")
    batches = [
        Examples.of(rows[at : at + 100], labels[at : at + 100]) for at in range(300, 900, 100)
    ]
    figures = measure(modelfile.load("model"), batches, findings := Findings(), None).figures()
    confidence = classifier.predict_proba(rows[300:]).max(axis=1)
    is_right = classifier.predict(rows[300:]) == labels[300:]
    surest = np.sort(confidence[~is_right])[::-1][:MISTAKES_KEPT]
    assert [each.explanation.probability for each in findings.mistakes] == pytest.approx(surest)
    assert findings.at_least(0.4) == ((confidence >= 0.4).sum(), is_right[confidence >= 0.4].sum())
    assert findings.coverage()[-1] == (1, figures.accuracy)
    gaps = [abs(sure - right) * size for sure, right, size in findings.reliability()]
    assert sum(gaps) / 600 == pytest.approx(figures.ece)


def test_the_report_never_replaces_an_input():
    shutil.copy(REVIEWS / "train.csv", "data.csv")
    write_rows("stop.txt", ["the"])
    invoke("train", "data.csv", "-o", "model")
    for arguments in (
        ("evaluate", "model", "data.csv", "--report", "model"),
        ("evaluate", "model", "data.csv", "--report", "data.csv"),
        ("crossval", "data.csv", "--report", "data.csv"),
        ("crossval", "data.csv", "--stop-words", "stop.txt", "--report", "stop.txt"),
    ):
        assert "would replace one of the inputs" in refusal(*arguments)


@pytest.mark.parametrize(
    "data",
    [(REVIEWS / "train.csv",), (CUSTOMERS / "train.csv", "--label", "churned")],
    ids=["text", "table"],
)
def test_the_page_shows_the_commands_figures(data, browser, open_report):
    figures = open_report("crossval", *data)
    largest = max(each["support"] for each in figures["per_class"].values())
    (card,) = texts(browser, "#accuracy")
    assert f"{figures['accuracy']:.2%}\n±" in card
    assert f"Baseline {largest / figures['rows']:.2%}" in card
    cells = [str(rows) for row in figures["confusion"].values() for rows in row.values()]
    assert texts(browser, ".matrix td") == cells
    assert texts(browser, ".classes tbody th") == list(figures["per_class"])
    assert len(select(browser, "#mistakes article")) == MISTAKES_KEPT
    for drawn in ("#reliability circle", "#coverage .curve", ".classes td bdi", "article mark"):
        assert select(browser, drawn)[0].is_displayed()
    browser.set_window_size(400, HEIGHT)
    on_a_phone = overflows(browser)
    browser.set_window_size(WIDTH, HEIGHT)
    assert not on_a_phone


def test_a_perfect_model_and_one_of_a_single_class(browser, open_report):
    invoke("train", write_rows("one.csv", HEADER, ("好", "很好吃")), "-o", "model")
    open_report("evaluate", "model", "one.csv")
    assert "There are no mistakes" in texts(browser, "#mistakes")[0]
    open_report("evaluate", "model", write_rows("new.csv", HEADER, *[("差", "太慢了")] * 3))
    assert "The model lacks this class" in texts(browser, "#classes")[0]
    assert texts(browser, "article > p") == ["太慢了"]


@pytest.mark.parametrize(
    "name", ["card_payment_not_recognised_{}_abroad", "银行卡支付未被识别的第{}类问题与投诉处理"]
)
@pytest.mark.parametrize(("count", "mapped"), [(77, 77), (1000, 40)])
def test_many_classes_stay_readable(count, mapped, name, browser, open_report, tmp_path):
    open_report("crossval", many_classes(count, name))
    assert not overflows(browser)
    assert len(select(browser, ".classes tbody tr")) == count
    assert len(select(browser, ".map .end")) == mapped
    assert (tmp_path / "page.html").stat().st_size < 1_000_000
    assert browser.execute_script("""
        const map = document.querySelector(".map"), frame = map.getBoundingClientRect();
        return map.parentNode.scrollWidth <= map.parentNode.clientWidth
            && [...map.querySelectorAll("text")].map(text => text.getBoundingClientRect())
                .every(box => box.left >= frame.left && box.top >= frame.top)
    """)


@pytest.mark.parametrize("options", [(), ("--column", "text=category")], ids=["text", "table"])
@pytest.mark.parametrize("count", [2, 15])
def test_users_text_stays_text(count, options, browser, open_report):
    rows = [(f"{MARKUP}{row % count}", f"<b>{row}\x1b\u202e{MARKUP}") for row in range(60)]
    open_report("crossval", write_rows("&lt;.csv", HEADER, *rows), *options)
    assert browser.title == "&lt;.csv: tallybayes report"
    assert f"{MARKUP}0" in texts(browser, ".classes tbody th")
    assert "\\x1b\\u202e</title></svg><img src=x>" in texts(browser, "article > p")[0]
