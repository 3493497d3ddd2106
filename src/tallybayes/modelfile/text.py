"""A text model as a header and named arrays."""

from typing import Any

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, run_offsets
from tallybayes.core.calibration import Calibration
from tallybayes.core.columns import Columns
from tallybayes.core.counts import Counts
from tallybayes.core.labels import union
from tallybayes.core.weights import Cells
from tallybayes.text.model import TextModel
from tallybayes.text.refinement import Refinement
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import TextCounts, Totals
from tallybayes.tokens.vocabulary import Vocabulary

KIND = "text"


def encode(model: TextModel) -> tuple[dict[str, Any], dict[str, Array]]:
    parameters = dict(model.spec.parameters())
    if isinstance(prior := parameters["class_prior"], dict):
        # JSON's keys are strings, and labels need not be.
        parameters["class_prior"] = {"labels": list(prior), "shares": list(prior.values())}
    header = {
        "kind": KIND,
        "parameters": parameters,
        "classes": model.classes,
        "columns": model.columns._asdict(),
        "slopes": model.calibration.slopes,
        "biases": model.calibration.biases_of(model.classes).tolist(),
    }
    _, totals, cells, vocabulary, support = model.counts
    groups: dict[str, Any] = {"totals": totals, "cells": cells, "vocabulary": vocabulary}
    if model.spec.needs_support:
        groups["support"] = support
    arrays = {
        f"{group}.{name}": array
        for group, fields in groups.items()
        for name, array in fields._asdict().items()
    }
    if model.refinement:
        (offsets, classes, values), intercepts = model.refinement
        arrays["margins.lengths"], arrays["margins.classes"] = np.diff(offsets), classes
        arrays["margins.values"], arrays["margins.intercepts"] = values, intercepts
    return header, arrays


def decode(header: dict[str, Any], arrays: dict[str, Array]) -> TextModel:
    def group(name: str, **types: str) -> list[Array]:
        return [
            arrays[f"{name}.{field}"].astype(kind, copy=False).ravel()
            for field, kind in types.items()
        ]

    parameters, classes = header["parameters"], tuple(header["classes"])
    if isinstance(prior := parameters["class_prior"], dict):
        parameters["class_prior"] = dict(zip(prior["labels"], prior["shares"], strict=True))
    spec = TextSpec.checked(**parameters)
    counts = TextCounts(
        classes,
        Totals(*group("totals", documents="i8", amounts="i8", volumes="i8")),
        Counts(*group("cells", keys="u8", classes="u2", values="i8")),
        Vocabulary(*group("vocabulary", keys="u8", lengths="u1", letters="u4")),
    )
    if spec.needs_support:
        counts = counts._replace(
            support=Counts(*group("support", keys="u8", classes="u2", values="i8"))
        )
    refinement = None
    if spec.refine:
        lengths, *cells, intercepts = group(
            "margins", lengths="u2", classes="u2", values="f4", intercepts="f8"
        )
        refinement = Refinement(Cells(offsets_of(lengths), *cells), intercepts)
    calibration = Calibration(
        tuple(header["slopes"]), dict(zip(classes, header["biases"], strict=True))
    )
    columns = Columns(header["columns"]["label"], tuple(header["columns"]["texts"]))
    model = TextModel(spec, counts, calibration, refinement, columns)
    if not _is_consistent(model):
        raise ValueError("its arrays do not fit together")
    return model


def _is_consistent(model: TextModel) -> bool:
    """Kernels trust their indices, and a checksum only says that the writer meant these bytes."""
    classes, totals, cells, vocabulary, support = model.counts
    checks = [
        classes == union(classes),
        all(len(total) == len(classes) for total in totals),
        len(model.calibration.slopes) == len(model.spec.usual_slopes),
        len(cells.keys) == len(cells.classes) == len(cells.values),
        len(support.keys) == len(support.classes) == len(support.values),
        (cells.classes < len(classes)).all(),
        (cells.keys[:-1] <= cells.keys[1:]).all(),
        len(vocabulary.keys) == len(vocabulary.lengths),
        vocabulary.lengths.sum() == len(vocabulary.letters),
    ]
    if model.refinement:
        margins, intercepts = model.refinement
        checks += [
            len(intercepts) == len(classes),
            len(margins.offsets)
            == len(run_offsets(model.counts.frequent(model.spec.min_count).cells.keys)),
            margins.offsets[-1] == len(margins.classes) == len(margins.values),
            (margins.classes < len(classes)).all(),
        ]
    return all(checks)
