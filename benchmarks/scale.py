"""Streams ten times as long, a cluster of one worker and of two, and shrunk models."""

import gzip
import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import tallybayes as tb
from benchmarks import corpora
from benchmarks.clusters import cluster
from benchmarks.measuring import duration, peak_megabytes, print_table, run

COMMAND = (sys.executable, "-m", "tallybayes")
COPIES, TABLE_ROWS = 4, 1_000_000  # of the short stream
KEPT = (1.0, 0.1, 0.01)

PEER = """
import sys
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.naive_bayes import MultinomialNB

words = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
model = MultinomialNB()
for part in pd.read_csv(sys.argv[1], chunksize=10_000):
    model.partial_fit(words.transform(part["text"]), part["label"], classes=sys.argv[2:])
"""


def report():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _streams(folder)
        _beside_the_peer(folder)
        _workers(folder)


def _streams(folder):
    rows = []
    for kind, write in (("imdb", _write_texts), ("table", _write_table)):
        short, long = (write(folder / f"{kind}{times}.csv", times) for times in (1, 10))
        model = folder / f"{kind}.tally"
        run(*COMMAND, "train", short, "-o", model)  # which also compiles
        jobs = {
            "train": lambda data: ("train", data, "-o", folder / "new.tally"),
            "predict": lambda data, model=model: ("predict", model, data, "-o", os.devnull),
            "evaluate": lambda data, model=model: ("evaluate", model, data),
        }
        for job, arguments in jobs.items():
            (quick, small), (slow, large) = (
                _measure(*COMMAND, *arguments(data)) for data in (short, long)
            )
            size = f"{short.stat().st_size / 1e6:.0f} MB"
            times = duration(quick), duration(slow), f"{slow / quick:.1f}×"
            rows.append(
                (
                    f"`{job}`, {kind}",
                    size,
                    *times,
                    f"{small:.0f} MB",
                    f"{large:.0f} MB",
                    f"{large / small:.2f}×",
                )
            )
    header = [
        "Command",
        "CSV file",
        "Time",
        "Ten times the rows",
        "Ratio",
        "Peak memory",
        "Ten times the rows",
        "Ratio",
    ]
    print_table(
        f"Streams: imdb {COPIES} times over, and {TABLE_ROWS:,} rows of 10 columns", header, rows
    )


def _beside_the_peer(folder):
    classes, rows = sorted(set(corpora.load("imdb").train.labels)), []
    for name in ("imdb1.csv", "imdb10.csv"):
        data = folder / name
        ours, _ = _measure(*COMMAND, "train", data, "-o", folder / "new.tally")
        theirs, _ = _measure(sys.executable, "-c", PEER, data, *classes)
        size = f"{data.stat().st_size / 1e6:,.0f} MB"
        rows.append((size, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"))
    header = ["imdb as CSV", "`train`", "`HashingVectorizer` + `partial_fit`", "Ratio"]
    print_table("The same streams beside scikit-learn, on words and pairs", header, rows)


def _workers(folder):
    pl.scan_csv(folder / "imdb10.csv").sink_parquet(
        data := folder / "imdb.parquet", row_group_size=20_000
    )
    times = []
    with cluster(1) as client:
        for more in (0, 1):
            client.add_workers(more)
            options = "-o", folder / "new.tally", "--scheduler", client.scheduler.address
            run(*COMMAND, "train", folder / "imdb1.csv", folder / "imdb1.csv", *options)
            times.append(_measure(*COMMAND, "train", data, *options)[0])
    row = [*map(duration, times), f"{times[0] / times[1]:.2f}×"]
    print_table(
        "`train --scheduler` on the long stream as one Parquet file",
        ["One worker of one thread", "Two", "Ratio"],
        [row],
    )


def _measure(*command):
    started = time.perf_counter()
    megabytes = peak_megabytes(*command)
    return time.perf_counter() - started, megabytes


def _write_texts(path, times):
    header, _, body = gzip.decompress(corpora.load("imdb").train.path.read_bytes()).partition(b"\n")
    with path.open("wb") as file:
        file.writelines([header + b"\n", *[body] * (COPIES * times)])
    return path


def _write_table(path, times):
    random, names = np.random.default_rng(0), pl.Series([f"v{number}" for number in range(40)])
    with path.open("wb") as file:
        for part in range(times):
            y = random.integers(0, 3, TABLE_ROWS)
            numbers = {f"n{at}": random.normal(y * at / 10).round(4) for at in range(6)}
            kinds = {f"c{at}": names.gather(random.integers(0, 10 + 8 * at + y)) for at in range(4)}
            pl.DataFrame(numbers | kinds | {"label": y}).write_csv(file, include_header=not part)
    return path


def shrinking_report():
    figures = {kept: [] for kept in KEPT}
    with tempfile.TemporaryDirectory() as folder:
        for corpus in map(corpora.load, corpora.names()):
            whole = tb.TextClassifier().fit(corpus.train.texts, corpus.train.labels)
            for kept, found in figures.items():
                small = whole.shrink(int(kept * whole._fitted().counts.features))
                small.save(path := Path(folder, "model"))
                found.append(
                    (
                        100 * small.score(corpus.test.texts, corpus.test.labels),
                        path.stat().st_size / 1e6,
                    )
                )
    losses = {kept: np.subtract(figures[1.0], found)[:, 0] for kept, found in figures.items()}
    rows = [
        (
            f"{kept:.0%}",
            *(f"{mean:.2f}" for mean in np.mean(found, axis=0)),
            f"{np.median(losses[kept]):.2f}",
            f"{losses[kept].max():.2f}",
        )
        for kept, found in figures.items()
    ]
    header = ["Features kept", "Mean accuracy", "Mean size, MB", "Median loss", "Worst loss"]
    print_table("Shrunk models, over all the corpora", header, rows)
