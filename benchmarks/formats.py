"""`train` from each file format, against clean CSV in UTF-8."""

import csv
import gzip
import io
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from benchmarks import corpora
from benchmarks.measuring import duration, print_table, run

Rows = list[tuple[str, str]]

_CORPORA = {"imdb": "long English texts", "zh_waimai": "short Chinese texts"}
_BYTES = 100_000_000
_ROUNDS = 3
# Making a file for each short text would take far longer than all the rest.
_MOST_FILES = 100_000


def _csv(rows: Rows, separator: str = ",") -> str:
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("label", "text"), *rows])
    return text.getvalue()


def _lines(pattern: str, rows: Rows) -> bytes:
    return "".join(pattern.format(*row) for row in rows).encode()


def _with_stray_quotes(rows: Rows) -> bytes:
    """Nothing is quoted, and one text in twenty starts with a quote."""
    rows = [(label, '"' * (at % 20 == 0) + text) for at, (label, text) in enumerate(rows)]
    return _lines("{}\t{}\n", rows)


def _json_lines(rows: Rows) -> bytes:
    records = ({"label": label, "text": text} for label, text in rows)
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _parquet(rows: Rows) -> bytes:
    pl.DataFrame(rows, ["label", "text"], orient="row").write_parquet(data := io.BytesIO())
    return data.getvalue()


FORMATS: dict[str, Callable[[Rows], bytes]] = {
    "CSV": lambda rows: _csv(rows).encode(),
    "TSV": lambda rows: _csv(rows, "\t").encode(),
    "TSV, stray quotes": _with_stray_quotes,
    "Semicolons": lambda rows: _csv(rows, ";").encode(),
    "GBK": lambda rows: _csv(rows).encode("gbk", "replace"),
    "UTF-16": lambda rows: _csv(rows, "\t").encode("utf-16"),
    "Gzip": lambda rows: gzip.compress(_csv(rows).encode(), 1),
    "JSON Lines": _json_lines,
    "fastText": lambda rows: _lines("__label__{} {}\n", rows),
    "Words": lambda rows: _lines("{} {}\n", rows),
    "Parquet": _parquet,
}


def _rows_of(corpus: str) -> Rows:
    """The corpus with each text on one line, repeated up to the size."""
    part = corpora.load(corpus).train
    rows = list(zip(part.labels, (" ".join(text.split()) for text in part.texts), strict=True))
    count = len(rows) * _BYTES // len(_csv(rows).encode())
    return (rows * (count // len(rows) + 1))[:count]


def _written(rows: Rows, folder: Path) -> Iterator[tuple[str, Path]]:
    for number, (name, write) in enumerate(FORMATS.items()):
        (path := folder / str(number)).write_bytes(write(rows))
        yield name, path
    if len(rows) <= _MOST_FILES:
        for label in {label for label, _ in rows}:
            (folder / "classes" / label).mkdir(parents=True)
        for number, (label, text) in enumerate(rows):
            (folder / "classes" / label / f"{number}.txt").write_bytes(text.encode())
        yield "Folders", folder / "classes"


def _train(path: Path) -> tuple[float, float]:
    """Seconds on the clock, and of the processors."""
    started, used = time.perf_counter(), sum(os.times()[2:4])
    run(Path(sys.executable).with_name("tallybayes"), "train", path, "-o", path.with_name("model"))
    return time.perf_counter() - started, sum(os.times()[2:4]) - used


def _table(corpus: str) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = dict(_written(_rows_of(corpus), Path(folder)))
        rounds = [{name: _train(path) for name, path in paths.items()} for _ in range(_ROUNDS)]
    best = {name: [min(times[name][at] for times in rounds) for at in (0, 1)] for name in paths}
    for name, times in best.items():
        ratios = (f"{own / usual:.2f}×" for own, usual in zip(times, best["CSV"], strict=True))
        yield [name, *map(duration, times), *ratios]


def report() -> None:
    header = ["Format", "Time", "CPU time", "Time against CSV", "CPU time against CSV"]
    for corpus, kind in _CORPORA.items():
        print_table(f"train on {_BYTES // 10**6} MB of {kind} ({corpus})", header, _table(corpus))
