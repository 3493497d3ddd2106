"""The ``crossval`` command, beside scikit-learn's ``cross_val_score``."""

import json
import sys
import time
from functools import partial

from sklearn.model_selection import cross_val_score

from benchmarks import corpora, peers
from benchmarks.measuring import duration, print_table, run, seconds


def report() -> None:
    train = corpora.load("imdb").train
    command = partial(run, sys.executable, "-m", "tallybayes", "crossval", train.path, "--json")
    accuracy, ours = json.loads(command())["accuracy"], seconds(command)
    # The peer is slow enough for one run to tell. Its start-up and reading are not counted.
    started = time.perf_counter()
    scores = cross_val_score(peers.words_and_pairs(), train.texts, train.labels, cv=5)
    theirs = time.perf_counter() - started
    rows = [
        ("The `crossval` command", f"{accuracy:.1%}", duration(ours), f"{theirs / ours:.1f}×"),
        ("`cross_val_score`, words and pairs", f"{scores.mean():.1%}", duration(theirs), ""),
    ]
    print_table("Five folds of imdb", ("Job", "Accuracy", "Time", "Ratio"), rows)
