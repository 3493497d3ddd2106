"""Each job, timed beside its peer."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import tallybayes as tb
from benchmarks import corpora, peers
from benchmarks.corpora import Corpus
from benchmarks.measuring import duration, peak_megabytes, print_table, run, seconds

Row = tuple[str, ...]

_COMMAND = (sys.executable, "-m", "tallybayes")
_SINGLE_TEXTS = 1000


def _row(job: str, peer: str, ours: float, theirs: float) -> Row:
    return job, peer, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"


def fit_and_predict(make: Callable[[], Any], corpus: Corpus) -> float:
    train, test = corpus.train, corpus.test
    return seconds(lambda: make().fit(train.texts, train.labels).predict_proba(test.texts))


def _corpora() -> Iterator[Row]:
    for corpus in map(corpora.load, corpora.names()):
        ours = fit_and_predict(tb.TextClassifier, corpus)
        pipelines = [peers.words]
        if corpus.is_chinese:
            pipelines.append(peers.characters_and_pairs)
        elif corpus.name in ("imdb", "20ng"):
            pipelines.append(peers.words_and_pairs)
        for make in pipelines:
            yield _row(
                corpus.name, make.__name__.replace("_", " "), ours, fit_and_predict(make, corpus)
            )


def _other_tools(folder: Path) -> Iterator[Row]:
    _, train, test = corpora.load("imdb")
    tools: dict[str, Any] = {"Vowpal Wabbit": peers.VowpalWabbit(folder)}
    if shutil.which("fasttext"):
        tools["fastText"] = peers.FastText(folder)
    else:
        print("fastText is left out: its command is not installed.", file=sys.stderr)
    classifier = tb.TextClassifier()
    fitting = seconds(lambda: classifier.fit(train.texts, train.labels))
    predicting = seconds(lambda: classifier.predict_proba(test.texts))
    for name, tool in tools.items():
        for job, part, work, ours in (
            ("`fit`", train, tool.train, fitting),
            ("`predict_proba`", test, tool.predict, predicting),
        ):
            preparing = seconds(partial(tool.prepare, part, folder / "prepared"))
            working = seconds(partial(work, folder / "prepared"))
            yield _row(job, f"{name}, from raw text", ours, preparing + working)
            yield _row(job, f"{name}, on a prepared file", ours, working)


def _other_jobs(folder: Path) -> Iterator[Row]:
    train = corpora.load("imdb").train
    refining = (
        seconds(partial(model.fit, train.texts, train.labels))
        for model in (tb.TextClassifier(refine=True), peers.linear_svc())
    )
    yield _row("`fit` with `refine=True`", "TF-IDF + LinearSVC", *refining)

    short = corpora.load("sms").test.texts[:_SINGLE_TEXTS]

    def one_at_a_time(model: Any) -> float:
        model.fit(train.texts, train.labels)
        return seconds(lambda: [model.predict_proba([text]) for text in short]) / len(short)

    yield _row(
        "One short text a call", "words", *map(one_at_a_time, (tb.TextClassifier(), peers.words()))
    )

    for name in ("imdb", "sms"):
        corpus, peer = corpora.load(name), "pandas script, words and pairs"
        model, pickled, output = (folder / f"{name}.{end}" for end in ("tally", "pickle", "csv"))
        commands = (
            (*_COMMAND, "train", corpus.train.path, "-o", model),
            (sys.executable, "-c", peers.PANDAS_SCRIPT, corpus.train.path, pickled),
        )
        times = (seconds(partial(run, *command)) for command in commands)
        yield _row(f"The `train` command on {name}", peer, *times)
        ours, theirs = (peak_megabytes(*command) for command in commands)
        yield "Its peak memory", peer, f"{ours:.0f} MB", f"{theirs:.0f} MB", f"{theirs / ours:.1f}×"
        commands = (
            (*_COMMAND, "predict", model, corpus.test.path, "-o", output),
            (sys.executable, "-c", peers.PREDICTING_SCRIPT, pickled, corpus.test.path, output),
        )
        times = (seconds(partial(run, *command)) for command in commands)
        yield _row(f"The `predict` command on {name}", peer, *times)


def _start_up(folder: Path) -> Iterator[Row]:
    _, train, test = corpora.load("imdb")
    model, demo = folder / "imdb.tally", Path(__file__).parents[1] / "examples" / "reviews"
    cached = {
        "`evaluate` on imdb's test file": ("evaluate", model, test.path),
        "`predict --input`, imdb's model": ("predict", model, "--input", "A fine film"),
    }
    for job, arguments in cached.items():
        yield job, duration(seconds(partial(run, *_COMMAND, *arguments)))

    def uncached(*arguments: Any) -> None:
        with tempfile.TemporaryDirectory() as cache:
            run("env", f"NUMBA_CACHE_DIR={cache}", *_COMMAND, *arguments)

    for job, path in (("the demo", demo / "train.csv"), ("imdb", train.path)):
        first_run = seconds(partial(uncached, "train", path, "-o", folder / "first.tally"))
        yield f"`train` on {job}, with nothing compiled yet", duration(first_run)


def report() -> None:
    header = ("Peer", "tallybayes", "Peer's", "Ratio")
    print(f"\nOn {os.cpu_count()} cores.")
    print_table("`fit` and `predict_proba`, beside scikit-learn", ("Corpus", *header), _corpora())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(
            "Other jobs, on imdb",
            ("Job", *header),
            chain(_other_tools(folder), _other_jobs(folder)),
        )
        print_table("Whole commands", ("Command", "Time"), _start_up(folder))
