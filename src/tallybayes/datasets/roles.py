"""Which of a file's columns is the label, and which are the text or the table."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tallybayes.core.columns import Columns, find_name, plain_name
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.sources.batch import as_objects, find_column, listed
from tallybayes.sources.names import LABEL_NAMES, TEXT_NAMES
from tallybayes.sources.reading import DataFile

_ADVICE = "; name the columns with --label and --text"
# Labels repeat: a column of them has no more distinct values than this part of its rows.
_DISTINCT_LABELS = 0.5
_MOST_NUMBERED_CLASSES = 100
_ROWS_TO_EXPECT_REPEATS = 10


class Roles(NamedTuple):
    """What a model takes from files. Without ``texts``, all but the label are a table."""

    label: str
    texts: tuple[str, ...]
    needed: tuple[str, ...] = ()  # of the table's columns
    width: int = 0  # of the table, if a model has settled it
    classes: Classes = ()  # a model's, by which its label column can be told

    @property
    def columns(self) -> Columns:
        return Columns(self.label, self.texts)


class Finder:
    """Finds columns of one file: those the user named, or else by their names and their cells."""

    def __init__(self, file: DataFile, label: str | None, texts: Sequence[str]) -> None:
        self._file, self._names = file, list(file.names)
        self._label, self._texts = label, texts

    def for_training(self, kind: str | None) -> Roles:
        """``kind`` is "text" or "table", if the user's options leave no doubt."""
        is_corpus = kind != "table" and (kind == "text" or self._texts or self._find("text"))
        label = self._find_label(Roles("label", ("text",) if is_corpus else ()))
        texts = () if kind == "table" else self._given_texts() or self._guess_texts(label, kind)
        if self._file.reader.has_header:
            others = tuple(name for name in self._names if name != label)
            return Roles(label, texts, () if texts else others)
        # Numbers would mean nothing in the next file, unless it is a table laid out alike.
        return Roles("label", ("text",)) if texts else Roles(label, ())

    def for_model(self, roles: Roles, is_labelled: bool) -> Roles:
        """The file's own names for a model's columns. The label is "" if none is needed or seen."""
        label = self._find_label(roles) if is_labelled else self._label_beside(roles)
        if roles.texts:
            return Roles(label, self._given_texts() or self._texts_like(roles.texts, label))
        needed = roles.needed if self._file.reader.has_header else ()
        others = tuple(name for name in self._names if name != label)
        return Roles(label, (), tuple(map(self._require, needed)) or others)

    def _find_label(self, roles: Roles) -> str:
        if self._label:
            return self._require(self._label, _ADVICE)
        if found := self._find(roles.label) or self._find("label"):
            return found
        taken = set(map(plain_name, (*roles.needed, *roles.texts, *self._texts)))
        free = [name for name in self._names if plain_name(name) not in taken]
        # A model's label column has a name, so only its classes can vouch for another.
        if roles.classes:
            candidates = self._with_classes(free, roles.classes)
        else:
            candidates = self._like_labels(free, is_corpus=bool(roles.texts))
        if not candidates:
            self._require(roles.label, _ADVICE)
        if len(candidates) > 1:
            raise Error(
                f"{self._file.name}: the label could be {listed(candidates)}; name it with --label"
            )
        return candidates[0]

    def _like_labels(self, free: list[str], is_corpus: bool) -> list[str]:
        is_corpus = is_corpus or any(plain_name(name) in TEXT_NAMES for name in free)
        repeating = [name for name in free if self._repeats(name)]
        for names in LABEL_NAMES[: 3 if is_corpus else 2]:
            named = [name for name in free if plain_name(name) in names]
            if named := [name for name in named if name in repeating or names is LABEL_NAMES[0]]:
                return named
        if len(repeating) > 1 and len(self._names) == 2:  # in a few rows, the shorter of two
            return [min(repeating, key=lambda name: sum(map(len, self._cells[name])))]
        varying = [name for name in repeating if len(set(self._cells[name])) > 1]
        return repeating if len(self._cells[self._names[0]]) > 1_000 else varying or repeating

    def _repeats(self, name: str) -> bool:
        cells = self._cells[name]
        values = set(cells)
        if self._kinds[name] in ("number", "date"):
            is_whole = all(value.removesuffix(".0").lstrip("+-").isdigit() for value in values)
            if not is_whole or len(values) > _MOST_NUMBERED_CLASSES:
                return False
        is_few = (
            len(values) <= _DISTINCT_LABELS * len(cells) or len(cells) < _ROWS_TO_EXPECT_REPEATS
        )
        return bool(values) and is_few and self._kinds[name] not in ("text", "ignore")

    def _with_classes(self, names: list[str], classes: Classes) -> list[str]:
        known = {plain_name(str(label)).removesuffix(".0") for label in classes}

        def share(cells: list[str]) -> float:
            found = (plain_name(cell[:200]).removesuffix(".0") in known for cell in cells)
            return sum(found) / max(1, len(cells))

        return [name for name in names if share(self._cells[name]) > 0.5]

    def _label_beside(self, roles: Roles) -> str:
        """The label in a file to predict, which matters only where columns go by their places."""
        if self._file.reader.has_header and (roles.texts or roles.needed):
            return ""
        if len(self._names) == (roles.width or 1) or not (roles.texts or roles.width):
            return ""
        if roles.texts and not self._label:
            return next(iter(self._with_classes(self._names, roles.classes)), "")
        return self._find_label(roles)

    def _given_texts(self) -> tuple[str, ...]:
        return tuple(self._require(name, _ADVICE) for name in self._texts)

    def _guess_texts(self, label: str, kind: str | None) -> tuple[str, ...]:
        """Nothing, if the file is a table."""
        if found := self._find("text"):
            return (found,)
        kinds = {name: found for name, found in self._kinds.items() if name != label}
        named = [
            name for name in kinds if plain_name(name) in TEXT_NAMES and kinds[name] != "number"
        ]
        texts = tuple(name for name in kinds if kinds[name] == "text" or name in named)
        others = {found for name, found in kinds.items() if name not in texts} - {"ignore"}
        if texts and (kind == "text" or not others or (named and "number" not in others)):
            return texts
        # One column of strings that vary is text, however short they are.
        if len(kinds) == 1 and not {"number", "date"} & others:
            (name,) = kinds
            cells = self._cells[name]
            if (
                kind
                or not self._file.reader.has_header
                or len(set(cells)) > _DISTINCT_LABELS * len(cells)
            ):
                return (name,)
        if kind == "text":
            self._require("text", _ADVICE)
        return ()

    def _texts_like(self, usual: tuple[str, ...], label: str) -> tuple[str, ...]:
        if not self._file.reader.has_header:
            others = [name for name in self._names if name != label]
            strings = [name for name in others if self._kinds[name] not in ("number", "date")]
            texts = [name for name in strings if self._kinds[name] == "text"]
            return tuple(texts or strings or others)
        if not all(map(self._find, usual)):
            if found := self._find("text"):
                return (found,)
            named = tuple(name for name in self._names if plain_name(name) in TEXT_NAMES)
            if len(named) == len(usual) == 1 and plain_name(usual[0]) in TEXT_NAMES:
                return named
        return tuple(self._require(name, _ADVICE) for name in usual)

    def _find(self, name: str) -> str | None:
        if plain_name(name) not in map(plain_name, self._names):
            return None
        return self._require(name)

    def _require(self, name: str, advice: str = "") -> str:
        if not self._file.reader.has_header and find_name(self._names, name) is None:
            advice = "; it seems to have no header (--header says that it has)" + advice
        return self._names[find_column(self._file.name, self._names, name, advice)]

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        """The first cells of each column that are not empty."""
        batch = self._file.preview()
        return {
            name: [text for cell in cells if cell is not None and (text := str(cell).strip())]
            for name, cells in zip(batch.names, map(as_objects, batch.columns), strict=True)
        }

    @cached_property
    def _kinds(self) -> dict[str, str]:
        from tallybayes.tables.data.cells import cells_of
        from tallybayes.tables.data.kinds import find_kind

        return {
            name: find_kind(name, cells_of(cells), may_count_rows=True).kind
            for name, cells in self._cells.items()
        }
