"""A table model as a header and named arrays."""

import json
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.labels import Classes
from tallybayes.modelfile import text
from tallybayes.modelfile.common import decode_header, encode_header, group, require
from tallybayes.tables.columns import Categories, Column, Numbers, Plain
from tallybayes.tables.data.kinds import CATEGORY, DATE, NUMBER
from tallybayes.tables.layout import MAX_DEPTH
from tallybayes.tables.members.rare import RareCounts
from tallybayes.tables.model import TableModel
from tallybayes.tables.scorer import Terms
from tallybayes.tables.settings import Settings
from tallybayes.tables.spec import TableSpec
from tallybayes.tables.state import TableCounts
from tallybayes.tables.structure import Structure

_BINS = ("cuts", "masses")


def encode(model: TableModel) -> tuple[dict[str, Any], dict[str, Array]]:
    spec, counts, header = model.spec, model.counts, encode_header(model)
    if chosen := header["parameters"]["columns"]:
        header["parameters"]["columns"] = list(chosen.items())  # a key may be a number
    header["spec"] = {
        "columns": list(map(_describe, spec.columns)),
        "is_named": spec.is_named,
        "structure": vars(spec.structure),
        "correlated": spec.correlated,
        "rows": spec.rows,
    }
    numbers = spec.encoder.numbers.values()
    arrays = {
        name: np.fromiter(chain.from_iterable(getattr(column, name) for column in numbers), float)
        for name in _BINS
    }
    rare = [values for values, _ in counts.rare]
    arrays["rare.values"] = np.frombuffer(json.dumps(rare).encode(), np.uint8)
    arrays |= _sparse(
        "rare", np.concatenate([counts.cells[:0], *(part.counts for part in counts.rare)])
    )
    arrays |= _sparse("cells", counts.cells) | {"sizes": counts.sizes}
    for name, sums in (group("products", counts.products) | group("powers", counts.powers)).items():
        arrays[name] = sums + 0.0  # which makes one of the two zeros
    for number, part in enumerate(counts.texts):
        arrays |= text.encode_counts(part, f"text{number}.")
    return header, arrays


def decode(header: dict[str, Any], arrays: dict[str, Array]) -> TableModel:
    parameters, classes, calibration, columns = decode_header(header)
    parameters["columns"] = parameters["columns"] and dict(parameters["columns"])
    spec = _decode_spec(Settings.checked(**parameters), header["spec"], arrays)
    require(len(calibration.slopes) == Terms.of(spec).size)
    return TableModel(spec, _decode_counts(spec, classes, arrays), calibration, columns)


def _describe(column: Column) -> dict[str, Any]:
    fields = {name: getattr(column, name) for name in column.__dataclass_fields__}
    return fields | {name: len(fields[name]) for name in _BINS if name in fields}


def _decode_spec(settings: Settings, header: dict[str, Any], arrays: dict[str, Array]) -> TableSpec:
    cuts, masses = (iter(arrays[name].tolist()) for name in _BINS)

    def column(fields: dict[str, Any]) -> Column:
        if fields["kind"] == CATEGORY:
            return replace(Categories(**fields), common=tuple(fields["common"]))
        if fields["kind"] not in (NUMBER, DATE):
            return Plain(**fields)
        found = replace(
            Numbers(**fields),
            words=tuple(fields["words"]),
            cuts=tuple(islice(cuts, fields["cuts"])),
            masses=tuple(islice(masses, fields["masses"])),
        )
        require(len(found.masses) == len(found.cuts) + (settings.numeric != "gaussian"))
        return found

    order, parents, hubs = (header["structure"][name] for name in ("order", "parents", "hubs"))
    require(all(len(own) <= MAX_DEPTH for own in parents))
    structure = Structure(tuple(order), tuple(map(tuple, parents)), tuple(hubs))
    columns = tuple(map(column, header["columns"]))
    spec = TableSpec(
        settings, columns, header["is_named"], structure, header["correlated"], header["rows"]
    )
    require(sorted(order) == list(spec.encoder.roles))
    return spec


def _decode_counts(spec: TableSpec, classes: Classes, arrays: dict[str, Array]) -> TableCounts:
    empty = TableCounts.empty(spec, classes)

    def like(name: str, parts: Any) -> Any:
        named = group(name, parts).items()
        return type(parts)(*(arrays[key].astype(float).reshape(part.shape) for key, part in named))

    values = json.loads(arrays["rare.values"].tobytes())
    require(len(values) == len(empty.rare))
    ends = np.cumsum([0, *map(len, values)])
    rare = _dense(arrays, "rare", np.zeros((ends[-1], len(classes))))
    return TableCounts(
        classes,
        arrays["sizes"].astype(float).reshape(len(classes)),
        _dense(arrays, "cells", empty.cells),
        like("products", empty.products),
        like("powers", empty.powers),
        tuple(
            RareCounts(tuple(own), rare[ends[at] : ends[at + 1]]) for at, own in enumerate(values)
        ),
        tuple(text.decode_counts(arrays, f"text{at}.", classes) for at in range(len(empty.texts))),
    )


def _sparse(name: str, counts: Array) -> dict[str, Array]:
    """A bit for each cell, and the counts of those that are not 0."""
    is_filled = counts.ravel() != 0
    values = counts.take(np.flatnonzero(is_filled))  # several times as fast as a mask
    whole = values.astype(np.int64)
    return {
        f"{name}.filled": np.packbits(is_filled),
        f"{name}.counts": whole if np.array_equal(whole, values) else values,
    }


def _dense(arrays: dict[str, Array], name: str, zeros: Array) -> Array:
    bits = arrays[f"{name}.filled"]
    require(len(bits) == -(-zeros.size // 8))
    filled = np.flatnonzero(np.unpackbits(bits, count=zeros.size).view(bool))
    zeros.ravel()[filled] = arrays[f"{name}.counts"]
    return zeros
