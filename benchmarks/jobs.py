"""Jobs and inputs other than the usual, each beside scikit-learn's quickest way to do it."""

import pickle
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse
from sklearn import naive_bayes as theirs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import HashingVectorizer

import tallybayes as tb
from benchmarks import corpora, peers
from benchmarks.measuring import duration, in_turns, print_table
from tallybayes import naive_bayes as ours
from tallybayes.core.threads import parallel_map
from tallybayes.tokens.chunks import chunks_of
from tallybayes.tokens.tokenizer import Tokenizer

ROUNDS = 3
HEADER = ["Job", "Peer", "tallybayes", "Peer's", "Ratio"]


def report():
    with tempfile.TemporaryDirectory() as folder:
        print_table("Text, by input: `fit` and `predict_proba`", HEADER, _text_inputs())
        print_table("Text, on imdb's model", HEADER, _text_models(Path(folder)))
        print_table("Tables of 20 columns", HEADER, _tables(Path(folder)))
    print_table("Drop-ins, where scikit-learn is at its best", HEADER, _matrices())
    print_table(
        "How far from only reading and hashing, on imdb", ["Work", "Time", "Ratio"], _floor()
    )


def _row(job, peer, our_job, their_job=None, rounds=ROUNDS):
    time.sleep(0.3)  # until the BLAS threads of the last peer have stopped spinning
    if not their_job:
        return job, "", duration(*in_turns(our_job, rounds=rounds)), "", ""
    (our_time,), (their_time,) = in_turns(our_job, rounds=rounds), in_turns(their_job, rounds=2)
    return job, peer, duration(our_time), duration(their_time), f"{their_time / our_time:.1f}×"


def _text_inputs():
    _, texts, labels = corpora.load("imdb").train
    some, random = texts[:8000], np.random.default_rng(0)
    words = " ".join(some[:4000]).split()[:600_000]
    short = list(map(" ".join, zip(words[::2], words[1::2], strict=True)))
    tb.TextClassifier().fit(some, labels[::3][:8000]).predict_proba(some)  # loads the kernels
    inputs = {
        "10 texts": (texts[:10], [0, 1] * 5),
        "300,000 texts of two words": (short, random.integers(0, 2, len(short))),
        "4 texts of 2.6 MB": ([" ".join(some[at::4]) for at in range(4)], [0, 1, 0, 1]),
        "8,000 texts in 1,000 classes": (some, np.arange(len(some)) % 1000),
    }
    for name, (X, y) in inputs.items():
        jobs = (
            lambda make=make, X=X, y=y: make().fit(X, y).predict_proba(X)
            for make in (tb.TextClassifier, peers.words)
        )
        yield _row(name, "words", *jobs)
    X, y = pl.Series(some).to_arrow(), pl.Series(labels[::3][:8000]).to_arrow()
    yield _row(
        "8,000 texts in Arrow",
        "words",
        lambda: tb.TextClassifier().fit(X, y).predict_proba(X),
        lambda: peers.words().fit(X.to_pylist(), y.to_pylist()).predict_proba(X.to_pylist()),
    )


def _text_models(folder):
    _, texts, labels = corpora.load("imdb").train
    model, peer = tb.TextClassifier().fit(texts, labels), peers.words_and_pairs().fit(texts, labels)
    yield from _files(folder, model, peer, texts[:1], "pickle, words and pairs")
    hashing = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
    online = theirs.MultinomialNB().fit(hashing.transform(texts[::100]), labels[::100])
    for size in (1, 100):
        X, y = texts[:size], labels[:size]
        yield _row(
            f"Learn {size} more, then predict one",
            "hashed words and pairs",
            lambda X=X, y=y: model.partial_fit(X, y).predict(X[:1]),
            lambda X=X, y=y: online.partial_fit(hashing.transform(X), y).predict(
                hashing.transform(X[:1])
            ),
        )
    yield _row(
        "Unlearn 100 and learn them again", "", lambda: model.unlearn(X, y).partial_fit(X, y)
    )
    yield _row("Merge two", "", lambda: tb.merge([model, model]))
    yield _row("Explain a review", "", lambda: model.explain(texts[0]))
    yield _row("`top_features`", "", lambda: model.top_features(labels[0]))


def _files(folder, model, peer, one, name):
    path, pickled = folder / "model", folder / "pickle"
    yield _row(
        "Save", name, lambda: model.save(path), lambda: pickled.write_bytes(pickle.dumps(peer))
    )
    yield _row(
        "Load, then predict one",
        name,
        lambda: tb.load(path).predict(one),
        lambda: pickle.loads(pickled.read_bytes()).predict(one),
    )


def _tables(folder):
    random = np.random.default_rng(0)
    y = random.integers(0, 4, 50_000)
    X = random.normal(np.outer(y, random.normal(0, 0.2, 20)))
    frame = pl.DataFrame(X)
    for name, rows, labels in (
        ("100 rows, an array", X[:100], y[:100]),
        ("50,000 rows, Polars", frame, y),
    ):
        makers = tb.TableClassifier, HistGradientBoostingClassifier
        jobs = (
            lambda make=make, X=rows, y=labels: make().fit(X, y).predict_proba(X) for make in makers
        )
        yield _row(f"`fit` and `predict_proba`: {name}", "boosting", *jobs)
    model, peer = tb.TableClassifier().fit(X, y), HistGradientBoostingClassifier().fit(X, y)
    yield _row(
        "`predict_proba`: 50,000 rows",
        "boosting",
        lambda: model.predict_proba(X),
        lambda: peer.predict_proba(X),
    )
    yield _row(
        '`model="naive"`, both',
        "GaussianNB",
        lambda: tb.TableClassifier("naive").fit(X, y).predict_proba(X),
        lambda: theirs.GaussianNB().fit(X, y).predict_proba(X),
    )
    yield from _files(folder, model, peer, X[:1], "pickle, boosting")
    yield _row(
        "Learn 100 more, then predict one",
        "",
        lambda: model.partial_fit(X[:100], y[:100]).predict(X[:1]),
    )
    yield _row("Merge two", "", lambda: tb.merge([model, model]))
    yield _row("Explain a row", "", lambda: model.explain(X[0]))


def _matrices():
    random = np.random.default_rng(0)
    dense = random.integers(0, 3, (10_000, 2_000)).astype(float)
    by_column = scipy.sparse.random(100_000, 20_000, 0.002, "csc", random_state=random)
    for name, X, classes in (
        ("10,000 × 2,000 dense, 50 classes", dense, 50),
        ("CSC, 5 classes", by_column, 5),
    ):
        y = random.integers(0, classes, X.shape[0])
        models = [kind.MultinomialNB().fit(X, y) for kind in (ours, theirs)]
        yield _row(
            f"`fit`: {name}", "MultinomialNB", *(lambda m=m, X=X, y=y: m.fit(X, y) for m in models)
        )
        yield _row(
            f"`predict_proba`: {name}",
            "MultinomialNB",
            *(lambda m=m, X=X: m.predict_proba(X) for m in models),
        )


def _floor():
    _, texts, labels = corpora.load("imdb").train
    model, tokenizer = tb.TextClassifier().fit(texts, labels), Tokenizer.checked("auto", 1, None)
    words = tb.TextClassifier("multinomial")._spec().counted_features

    def hashing(*kind):
        return parallel_map(
            lambda rows: len(tokenizer.features(texts[rows], *kind)), chunks_of(texts), None
        )

    jobs = {
        "Read the strings, and hash each word": lambda: hashing(words),
        "Also its pair and stem, once in each text": hashing,
        "`predict_proba`": lambda: model.predict_proba(texts),
        "`fit`": lambda: tb.TextClassifier().fit(texts, labels),
    }
    times = in_turns(*jobs.values(), rounds=7)
    return [
        (job, duration(time), f"{time / times[0]:.1f}×")
        for job, time in zip(jobs, times, strict=True)
    ]
