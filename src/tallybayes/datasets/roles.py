"""Telling from a file's columns what a new model should learn."""

from tallybayes.core.columns import find_name
from tallybayes.datasets.dataset import Dataset, Roles, inputs_of
from tallybayes.sources.batch import find_column


def find_roles(data: Dataset, kind: str | None) -> Roles:
    """``kind`` is "text" or "table", if the user's options leave no doubt."""
    label, texts = data.options.label or "label", data.options.texts
    if kind == "table":
        return Roles(label, ())
    if texts:
        return Roles(label, texts)
    batch = data.preview([label])
    if find_name(batch.names, "text") is not None:
        return Roles(label, ("text",))
    from tallybayes.tables.training import read_kinds

    table = inputs_of(batch, Roles(label, ()))
    kinds = dict(zip(table.names, (reading.kind for reading in read_kinds(table, {})), strict=True))
    texts = tuple(name for name, found in kinds.items() if found == "text")
    if texts and (kind == "text" or set(kinds.values()) <= {"text", "ignore"}):
        return Roles(label, texts)
    if kind == "text":
        find_column(batch.file, batch.names, "text")
    return Roles(label, ())
