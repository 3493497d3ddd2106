"""The public corpora, which are kept outside the project."""

import csv
import gzip
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("TALLYBAYES_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Part(NamedTuple):
    path: Path
    texts: list[str]
    labels: list[str]


class Corpus(NamedTuple):
    name: str
    train: Part
    test: Part

    @property
    def is_chinese(self) -> bool:
        return self.name.startswith("zh_")


def names() -> list[str]:
    return sorted(path.parent.name for path in DATA.glob("text/*/train.csv.gz"))


@cache
def load(name: str) -> Corpus:
    return Corpus(
        name, *(_read(DATA / "text" / name / f"{part}.csv.gz") for part in ("train", "test"))
    )


def _read(path: Path) -> Part:
    csv.field_size_limit(1 << 30)
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return Part(path, [row["text"] for row in rows], [row["label"] for row in rows])
