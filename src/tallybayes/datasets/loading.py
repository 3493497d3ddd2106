"""`read`: the commands' reader, for the library."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from tallybayes.core.errors import Error
from tallybayes.core.labels import Label
from tallybayes.core.parameters import choice
from tallybayes.datasets.dataset import DataOptions, Dataset
from tallybayes.datasets.roles import Roles
from tallybayes.files import PathLike
from tallybayes.sources.options import FORMS, FileOptions


class Data(NamedTuple):
    X: Any  # a list of texts, or a Polars frame with the cells as the file has them
    y: list[Label] | None


def read(
    paths: PathLike | Iterable[PathLike],
    *,
    label: str | None = None,
    text: str | Sequence[str] = (),
    table: bool | None = None,
    labelled: bool = True,
    encoding: str | None = None,
    sheet: str | None = None,
    header: bool | None = None,
    input_format: str | None = None,
) -> Data:
    """Read files as the commands do, into what `fit` takes.

    Parameters
    ----------
    paths : path, or several
        Files, or folders with a subfolder for each class.
    label, text : str
        The label column, and one or more text columns. By default they are found.
    table : bool or None
        Whether the files are a table or a text corpus. By default their columns tell.
    labelled : bool
        If not, ``y`` is ``None``, and the files are texts unless ``table`` says otherwise.
    encoding, sheet, header, input_format
        In place of what would be guessed. The formats are ``"csv"``, ``"jsonl"``, ``"fasttext"``,
        ``"words"`` and ``"lines"``.
    """
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    form = input_format and choice("input_format", input_format, FORMS)
    files = FileOptions(encoding, None if sheet is None else str(sheet), header, form)
    options = DataOptions(label, (text,) if isinstance(text, str) else tuple(text), files)
    with Dataset([os.fspath(name) for name in names], options) as dataset:
        if not labelled:
            roles = Roles("", () if table else ("text",))
            return Data(_joined([inputs for _, inputs in dataset.unlabelled(roles)]), None)
        kind = None if table is None else "table" if table else "text"
        batches = list(dataset.labelled(dataset.find_roles(kind)))
    labels = [batch.classes[label] for batch in batches for label in batch.labels.tolist()]
    return Data(_joined([batch.inputs for batch in batches]), labels)


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], list):
        return [text for part in parts for text in part]
    import polars as pl

    from tallybayes.tables.data.cells import Typed
    from tallybayes.tables.data.table import Table

    names, is_named = parts[0].names, parts[0].is_named
    table = Table.join([part.matched(names, range(len(names)), is_named) for part in parts])
    columns: dict[str, pl.Series] = {}
    for name, cells in zip(names, map(table.cells, range(len(names))), strict=True):
        if name in columns:
            raise Error(f"there are {names.count(name)} columns called {name!r}")
        if isinstance(cells, Typed):
            columns[name] = pl.Series(cells.values, nan_to_null=True)
            continue
        coded = cells.coded()
        try:
            columns[name] = pl.Series([*coded.values, None], dtype=pl.String).gather(coded.codes)
        except UnicodeEncodeError:
            raise Error(f"{name!r} holds a lone surrogate, which a frame cannot hold") from None
    return pl.DataFrame(columns)
