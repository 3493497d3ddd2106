"""The cells of a batch as texts and as labels."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.columns import plain_name
from tallybayes.core.distinct import distinct
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes, Label, union
from tallybayes.core.limits import MAX_CLASSES, MAX_TEXT_CHARACTERS
from tallybayes.sources.batch import Batch, as_objects

_NESTED = (list, dict, bytes)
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
    cells: Any = batch.column(name)
    if _holds_strings(cells):
        return cells.fill_null("").to_list() if hasattr(cells, "to_list") else list(cells)
    cells = _checked(batch, cells, f"{name!r} holds a {{}}, not text")
    return ["" if _is_missing(cell) else str(cell) for cell in cells]


def _holds_strings(cells: Any) -> bool:
    return (
        str(cells.dtype) == "String" if hasattr(cells, "dtype") else set(map(type, cells)) <= {str}
    )


def _checked(batch: Batch, cells: Any, cause: str) -> Sequence[Any]:
    """The cells as Python objects, none of them nested."""
    cells = as_objects(cells)
    if not set(map(type, cells)).isdisjoint(_NESTED):
        row = next(row for row, cell in enumerate(cells) if isinstance(cell, _NESTED))
        raise batch.error(row, cause.replace("{}", type(cells[row]).__name__))
    return cells


def _is_missing(cell: Any) -> bool:
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def plain_label(label: str) -> str:
    """Without what people vary in a name, or a full stop after a word."""
    plain = plain_name(label)
    return plain[:-1] if plain[-1:] in ".。" and plain[-2:-1].isalpha() else plain


class LabelReader:
    """Reads cells as labels of one type: the model's if there is one, else the first cell's.

    Spaces around a label do not count. Nor do letter case and a full stop, unless the model's
    own classes differ by them: the commonest spelling in the first batch stands for all.
    """

    def __init__(self, classes: Classes = ()) -> None:
        self._type: type | None = type(classes[0]) if classes else None
        self._labels: dict[Any, Label | None] = {(type(label), label): label for label in classes}
        self._spellings = {plain_label(label): label for label in classes if isinstance(label, str)}

    def labels_of(self, batch: Batch, name: str) -> tuple[Classes, Array]:
        """The classes that occur, and each row's place among them, or -1 if it has no label."""
        cells = batch.column(name)
        if not _holds_strings(cells):
            cells = _checked(batch, cells, "the label is a {}; a row has one label")
        values, codes = distinct(cells)
        if self._type in (None, str):
            for place in np.argsort(-np.bincount(codes), kind="stable").tolist():
                if isinstance(cell := values[place], str) and not _is_missing(cell):
                    self._spellings.setdefault(plain_label(cell), cell.strip())
        labels = []
        try:
            for cell in values:
                labels.append(self._labels.get((type(cell), cell)) or self._meet(cell))  # noqa: PERF401
            classes = union(tuple(label for label in labels if label is not None))
        except Error as error:
            raise batch.error(int((codes == len(labels)).argmax()), str(error)) from None
        numbers = {None: -1} | {label: number for number, label in enumerate(classes)}
        return classes, np.array([numbers[label] for label in labels], np.int32).take(codes)

    def _meet(self, cell: Any) -> Label | None:
        if _is_missing(cell):
            return None
        if len(self._labels) > 2 * MAX_CLASSES:
            raise Error(f"there are more different labels than the limit of {MAX_CLASSES:,}")
        self._type = self._type or (type(cell) if type(cell) in _TYPE_NAMES else str)
        self._labels[type(cell), cell] = label = self._convert(str(cell).strip(), self._type)
        return label

    def _convert(self, cell: str, kind: type) -> Label:
        if kind is str:
            label = self._spellings.setdefault(plain_label(cell), cell)
            if label.strip() != cell:
                log.warning("Reading the label %r as %r.", cell, label)
            return label
        with suppress(KeyError, ValueError):
            if kind is bool:
                return _BOOLEANS[cell.lower()]
            # A spreadsheet or a data frame may have written 1 as 1.0.
            return kind(cell.removesuffix(".0"))
        raise Error(f"the label {cell!r} does not fit the others, which are {_TYPE_NAMES[kind]}")
