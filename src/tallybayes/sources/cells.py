"""The cells of a batch as texts and as labels."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tallybayes.core.columns import plain_name
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label
from tallybayes.core.limits import MAX_CLASSES, MAX_TEXT_CHARACTERS
from tallybayes.sources.batch import Batch

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_TYPE_NAMES = {bool: "booleans", int: "whole numbers", float: "numbers", str: "strings"}

log = logging.getLogger("tallybayes")


def texts_of(batch: Batch, names: Sequence[str]) -> list[str]:
    """Each row's text. Several columns are read as the lines of one."""
    columns = [_strings(batch, name) for name in names]
    texts = columns[0] if len(columns) == 1 else list(map("\n".join, zip(*columns, strict=True)))
    if max(map(len, texts), default=0) > MAX_TEXT_CHARACTERS:
        row = texts.index(max(texts, key=len))
        raise batch.error(row, f"the text is over the limit of {MAX_TEXT_CHARACTERS:,} characters")
    return texts


def _strings(batch: Batch, name: str) -> list[str]:
    cells = batch.column(name)
    if set(map(type, cells)) <= {str}:
        return list(cells)
    for row, cell in enumerate(cells):
        if isinstance(cell, list | dict | bytes):
            raise batch.error(row, f"{name!r} holds a {type(cell).__name__}, not text")
    return ["" if _is_missing(cell) else str(cell) for cell in cells]


def _is_missing(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


class LabelReader:
    """Reads cells as labels of one type: the model's if there is one, else the first cell's.

    Spaces around a label do not count. Neither does letter case, unless the model's own classes
    differ by it: the commonest spelling in the first batch that has any stands for all.
    """

    def __init__(self, classes: Classes = ()) -> None:
        self._type: type | None = type(classes[0]) if classes else None
        self._labels: dict[Any, Label | None] = {(type(label), label): label for label in classes}
        self._spellings = {plain_name(label): label for label in classes if isinstance(label, str)}

    def labels_of(self, batch: Batch, name: str) -> list[Label | None]:
        """``None`` stands for a missing label."""
        cells, labels = batch.column(name), []
        if self._type in (None, str) and set(map(type, cells)) == {str}:
            for cell, _ in Counter(cells).most_common():
                if not _is_missing(cell):
                    self._spellings.setdefault(plain_name(cell), cell.strip())
        for row, cell in enumerate(cells):
            try:
                labels.append(self._labels[type(cell), cell])
            except (KeyError, TypeError):
                try:
                    labels.append(self._meet(cell))
                except Error as error:
                    raise batch.error(row, str(error)) from None
        return labels

    def _meet(self, cell: Any) -> Label | None:
        if _is_missing(cell):
            return None
        if isinstance(cell, list | dict | bytes):
            raise Error(f"the label is a {type(cell).__name__}; a row has one label")
        if len(self._labels) > 4 * MAX_CLASSES:
            raise Error(f"there are more different labels than the limit of {MAX_CLASSES:,}")
        self._type = self._type or (type(cell) if type(cell) in _TYPE_NAMES else str)
        self._labels[type(cell), cell] = label = self._convert(str(cell).strip(), self._type)
        return label

    def _convert(self, cell: str, kind: type) -> Label:
        if kind is str:
            label = self._spellings.setdefault(plain_name(cell), cell)
            if label.strip() != cell:
                log.warning("Reading the label %r as %r.", cell, label)
            return label
        with suppress(KeyError, ValueError):
            if kind is bool:
                return _BOOLEANS[cell.lower()]
            # A spreadsheet or a data frame may have written 1 as 1.0.
            return kind(cell.removesuffix(".0"))
        raise Error(f"the label {cell!r} does not fit the others, which are {_TYPE_NAMES[kind]}")
