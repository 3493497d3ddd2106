"""What many tests share."""

import csv
import math
import os
import random
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import strategies as st

from benchmarks import corpora
from tallybayes.cli.main import main
from tallybayes.core import kernels

ROOT = Path(__file__).parents[1]
FIXTURES = ROOT / "tests" / "fixtures"
REVIEWS = ROOT / "examples" / "reviews"
CUSTOMERS = ROOT / "examples" / "customers"
COMMAND = (sys.executable, "-m", "tallybayes")

needs_corpora = pytest.mark.skipif(not corpora.names(), reason="the public corpora are not here")

# Pieces that meet every rule of the tokeniser when they are joined at random.
_PIECES = [
    *"ab Z9_'’.!\n\0好不吃のー，…ﬁİςΣé한ＡกⅧ",
    *("\u0301", "\u200d", "\u200b", "\u1161", "\ud800", "ｶ", "ﾞ", "😀", "𠀀", "´"),
    *(" good ", "wonder", "not "),
]
tricky_texts = st.lists(st.sampled_from(_PIECES), max_size=14).map("".join)
any_texts = tricky_texts | st.text(st.characters(), max_size=20)
labelled_rows = st.lists(st.tuples(tricky_texts, st.sampled_from("abc")), min_size=1, max_size=12)


@contextmanager
def plain_kernels():
    with (
        mock.patch.object(kernels._Process, "compiles", False),
        mock.patch.object(kernels, "PATIENCE_FOR_LOADING", math.inf),
    ):
        yield


def unaligned(values):
    moved = np.ndarray(values.shape, values.dtype, bytearray(values.nbytes + 1), 1)
    moved[...] = values
    return moved


def columns_of(rows):
    return [text for text, _ in rows], [label for _, label in rows]


def reviews(part="train"):
    with (REVIEWS / f"{part}.csv").open(encoding="utf-8") as file:
        return columns_of([(row["text"], row["label"]) for row in csv.DictReader(file)])


def synthetic(rows, classes=3, seed=0, words=30):
    """Texts in which each class leans towards its own words."""
    generator = random.Random(seed)
    labels = [generator.randrange(classes) for _ in range(rows)]

    def word(label):
        number = int(generator.paretovariate(0.6))
        return (
            f"word{number}x{label}"
            if generator.random() < 0.05
            else f"word{number}x{generator.randrange(classes)}"
        )

    return [" ".join(word(label) for _ in range(words)) for label in labels], labels


def write_rows(path, *rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def file_bytes(classifier):
    with tempfile.TemporaryDirectory() as folder:
        classifier.save(path := Path(folder, "model.tally"))
        return path.read_bytes()


def invoke(*arguments, status=0, stdin=None):
    """Run a command in this process."""
    result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def refusal(*arguments):
    """The one line with which a command refuses bad input."""
    result = invoke(*arguments, status=1)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def spawn(*command, env=None, **options):
    """Run a real process."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    options = {"capture_output": True, "text": True, "timeout": 120, "check": True} | options
    return subprocess.run(list(map(str, command)), env=environment, **options)
