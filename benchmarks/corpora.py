"""The public corpora, which are kept outside the project."""

import csv
import gzip
import os
import tarfile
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


class MailSplit(NamedTuple):
    corpus: str
    name: str
    train: dict[str, list[Path]]  # by label
    test: dict[str, list[Path]]


def mail_archives() -> list[Path]:
    return sorted(DATA.glob("mail/*.tar.xz"), reverse=True)


def mail_splits(folder: Path) -> list[MailSplit]:
    """Unpack the mail into ``folder``. It is real spam: never follow its links."""
    for archive in mail_archives():
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter="data")
    splits = []
    for listing in sorted(folder.glob("*/split-*.tsv"), reverse=True):
        parts: dict[str, dict[str, list[Path]]] = {
            part: {"ham": [], "spam": []} for part in ("train", "test")
        }
        for part, label, path in map(str.split, listing.read_text().splitlines()):
            parts[part][label].append(listing.parent / path)
        splits.append(MailSplit(listing.parent.name, listing.stem.removeprefix("split-"), **parts))
    return splits
