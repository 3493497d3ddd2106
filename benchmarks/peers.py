"""The tools that people use today, each set up as its users would."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.corpora import Part
from benchmarks.measuring import run

PANDAS_SCRIPT = """
import pickle, sys
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

data = pd.read_csv(sys.argv[1])
model = make_pipeline(CountVectorizer(ngram_range=(1, 2)), MultinomialNB())
with open(sys.argv[2], "wb") as file:
    pickle.dump(model.fit(data["text"], data["label"]), file)
"""

PREDICTING_SCRIPT = """
import pickle, sys
import pandas as pd

with open(sys.argv[1], "rb") as file:
    model = pickle.load(file)
data = pd.read_csv(sys.argv[2])
shares = model.predict_proba(data["text"])
data["predicted"], data["probability"] = model.classes_[shares.argmax(axis=1)], shares.max(axis=1)
data.to_csv(sys.argv[3], index=False)
"""

_WORD = re.compile(r"\w+")


def words() -> Any:
    return make_pipeline(CountVectorizer(), MultinomialNB())


def words_and_pairs() -> Any:
    return make_pipeline(CountVectorizer(ngram_range=(1, 2)), MultinomialNB())


def characters_and_pairs() -> Any:
    return make_pipeline(CountVectorizer(analyzer="char", ngram_range=(1, 2)), MultinomialNB())


def linear_svc(analyzer: str = "word") -> Any:
    vectoriser = TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(vectoriser, LinearSVC())


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


class FastText:
    """The ``fasttext`` command: word pairs, five epochs, two threads."""

    def __init__(self, folder: Path) -> None:
        self._stem = folder / "fasttext"

    def prepare(self, part: Part, path: Path) -> None:
        rows = zip(part.labels, part.texts, strict=True)
        path.write_text(
            "".join(f"__label__{label} {_plain(text)}\n" for label, text in rows), "utf-8"
        )

    def train(self, path: Path) -> None:
        options = ("-wordNgrams", 2, "-epoch", 5, "-thread", 2)
        run("fasttext", "supervised", "-input", path, "-output", self._stem, *options)

    def predict(self, path: Path) -> None:
        run("fasttext", "predict-prob", self._stem.with_suffix(".bin"), path)


class VowpalWabbit:
    """One pass over words and pairs, for two classes. It runs in this process: no start-up."""

    def __init__(self, folder: Path) -> None:
        self._model, self._predictions = folder / "vw.model", folder / "vw.predictions"

    def prepare(self, part: Part, path: Path) -> None:
        first, rows = min(part.labels), zip(part.labels, part.texts, strict=True)
        lines = (f"{-1 if label == first else 1} | {_plain(text)}\n" for label, text in rows)
        path.write_text("".join(lines), "utf-8")

    def train(self, path: Path) -> None:
        self._run(
            "-d", path, "--ngram", 2, "-b", 22, "--loss_function", "logistic", "-f", self._model
        )

    def predict(self, path: Path) -> None:
        self._run(
            "-d", path, "-t", "-i", self._model, "--link", "logistic", "-p", self._predictions
        )

    def _run(self, *arguments: Any) -> None:
        from vowpalwabbit import Workspace

        Workspace(arg_list=[*map(str, arguments), "--quiet"]).finish()


class Bogofilter:
    """The ``bogofilter`` command in bulk mode, with its default settings and database."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "bogofilter"

    def learn(self, paths: Mapping[str, Sequence[Path]]) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self._run("-s", paths["spam"])
        self._run("-n", paths["ham"])

    def classify(self, paths: Sequence[Path]) -> list[tuple[str, float]]:
        """Each message's verdict (S, H or U) and score."""
        rows = (line.split() for line in self._run("-T", paths).splitlines())
        return [(verdict, float(score)) for *_, verdict, score in rows]

    def _run(self, option: str, paths: Sequence[Path]) -> str:
        names = "".join(f"{path}\n" for path in paths).encode()
        return run(
            "bogofilter", "-C", "-d", self._folder, option, "-b", stdin=names, statuses=(0, 1, 2)
        )
