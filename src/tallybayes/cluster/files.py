"""The commands' work on a cluster. Workers open the files themselves, under the same paths."""

import io
import os
import stat
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import dask
from distributed import Client

from tallybayes import __version__
from tallybayes.cluster.training import Job
from tallybayes.cluster.tree import Result, check_version
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.datasets.dataset import Advance, DataOptions, Dataset, Part
from tallybayes.datasets.roles import Roles
from tallybayes.models import Labelled, Model
from tallybayes.outputs.predictions import Deciding
from tallybayes.outputs.writers import WRITERS, write_csv
from tallybayes.sources.cells import LabelReader, plain_label
from tallybayes.sources.reading import parquet_rows
from tallybayes.sources.source import STDIN

# A Parquet file is cut into a few parts for each thread: enough to share the work evenly, while
# each is worth its merge. Parts to predict are smaller, since their output is held whole.
_PARTS_PER_THREAD = 3
_FEWEST_BYTES = 1 << 20
_MOST_BYTES_TO_COUNT, _MOST_BYTES_TO_PREDICT = 256 << 20, 8 << 20


@dataclass(frozen=True, eq=False)
class FilePart:
    path: str
    rows: range | None  # of a Parquet file
    options: DataOptions
    roles: Roles
    classes: Classes = ()  # so that every part reads labels with one type and spelling

    def __str__(self) -> str:
        rows = self.rows
        return self.path if rows is None else f"{self.path}, rows {rows.start + 1} to {rows.stop}"

    def __call__(self, seen: Counter[tuple[str, str]]) -> Iterator[Labelled]:
        with Dataset([self.path], self.options) as dataset:
            for batch, examples in self.open(dataset, is_labelled=True).labelled(
                LabelReader(self.classes)
            ):
                seen[self.path, "rows"] += len(batch.numbers)
                seen[self.path, "kept"] += len(examples.labels)
                if len(examples.labels):
                    yield examples

    def open(self, dataset: Dataset, is_labelled: bool) -> Part:
        (part,) = dataset.parts(self.roles, is_labelled)
        if self.rows is not None:
            part.file.restrict(self.rows)
        return part


def train(
    client: Client, dataset: Dataset, roles: Roles, classes: Classes, work: Callable[[Job], Model]
) -> Model:
    """Do ``work`` on a job that has the labelled rows of ``dataset``."""
    parts = _parts(client, dataset, roles, _MOST_BYTES_TO_COUNT)
    seeds = classes or dataset.first_classes(roles)

    def compute(root: Any) -> Result:
        result: Result = client.compute(root).result()
        # Before a model is made, which would refuse a lack of rows without naming the file.
        for path in dict.fromkeys(part.path for part in parts):
            dataset.account(path, result.seen[path, "rows"], result.seen[path, "kept"])
        return result

    while True:
        sources = [
            (str(part), dask.delayed(replace(part, classes=seeds), traverse=False))
            for part in parts
        ]
        model = work(Job(sources, compute))
        # A label that the first rows lack may be spelled one way here and another there.
        new = [label for label in model.classes if isinstance(label, str) and label not in seeds]
        spellings = {plain_label(label): label for label in reversed(new)}
        if len(spellings) == len(new):
            return model
        seeds = (*seeds, *spellings.values())


def predict(
    client: Client,
    dataset: Dataset,
    model: Model,
    deciding: Deciding,
    form: str,
    file: BinaryIO,
    advance: Advance,
) -> None:
    """Write predictions in order, with only a few parts' waiting."""
    if form == "xlsx":
        raise Error("a cluster writes CSV or JSON Lines, not a workbook")
    roles, run = dataset.options.roles_for(model), uuid4().hex
    parts = _parts(client, dataset, roles, _MOST_BYTES_TO_PREDICT)
    names = list(next(dataset.parts(roles, is_labelled=False)).file.names)
    shared = client.compute(dask.delayed(model, traverse=False))
    ahead = 2 * sum(client.nthreads().values())

    def submitted() -> Iterator[Any]:
        waiting: deque[Any] = deque()
        for number, part in enumerate(parts):
            task = __version__, shared, deciding, part, form, names if number else None
            key = f"predict-{run}", number, str(part)
            waiting.append(client.submit(_predict, *task, key=key))
            if len(waiting) > ahead:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()

    for done, future in enumerate(submitted(), 1):
        file.write(future.result())
        advance(done / len(parts))


def _predict(
    version: str,
    model: Model,
    deciding: Deciding,
    part: FilePart,
    form: str,
    names: list[str] | None,
) -> bytes:
    check_version(version)
    with Dataset([part.path], part.options) as dataset, io.BytesIO() as output:
        inputs = part.open(dataset, is_labelled=False).unlabelled()
        batches = deciding.of_batches(model, inputs, n_jobs=1)
        if form == "csv":
            write_csv(output, batches, names)
        else:
            WRITERS[form](output, batches)
        return output.getvalue()


def _parts(client: Client, dataset: Dataset, roles: Roles, most_bytes: int) -> list[FilePart]:
    for path in dataset.paths:
        if path == STDIN or stat.S_IFMT(os.stat(path).st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
            raise Error(f"{path}: workers read files by their paths, and cannot read a pipe")
    total, threads = sum(map(os.path.getsize, dataset.paths)), sum(client.nthreads().values())
    size = min(max(total / (_PARTS_PER_THREAD * max(1, threads)), _FEWEST_BYTES), most_bytes)
    parts = []
    # Not `abspath`, whose folding of ".." leads to another file if a link comes before it.
    for path in (str(Path(given).absolute()) for given in dataset.paths):
        count = round(os.path.getsize(path) / size)
        if count > 1 and (rows := parquet_rows(path)):
            cuts = sorted({rows * number // count for number in range(count + 1)})
            parts += [
                FilePart(path, range(*pair), dataset.options, roles) for pair in pairwise(cuts)
            ]
        else:
            parts.append(FilePart(path, None, dataset.options, roles))
    return parts
