"""A text model as a header and named arrays."""

from typing import Any

import numpy as np

from tallybayes.core.arrays import Array, offsets_of, run_offsets
from tallybayes.core.counts import Counts
from tallybayes.core.labels import Classes
from tallybayes.core.weights import Cells
from tallybayes.modelfile.common import decode_header, encode_header, group, require, ungroup
from tallybayes.text.model import TextModel
from tallybayes.text.refinement import Refinement
from tallybayes.text.spec import TextSpec
from tallybayes.text.state import TextCounts, Totals
from tallybayes.tokens.vocabulary import Vocabulary


def encode(model: TextModel) -> tuple[dict[str, Any], dict[str, Array]]:
    arrays = encode_counts(model.counts, "")
    if model.spec.needs_support:
        arrays |= group("support", model.counts.support)
    if model.refinement:
        (offsets, classes, values), intercepts = model.refinement
        arrays["margins.lengths"], arrays["margins.classes"] = np.diff(offsets), classes
        arrays["margins.values"], arrays["margins.intercepts"] = values, intercepts
    return encode_header(model), arrays


def decode(header: dict[str, Any], arrays: dict[str, Array]) -> TextModel:
    parameters, classes, calibration, columns = decode_header(header)
    spec, counts = TextSpec.checked(**parameters), decode_counts(arrays, "", classes)
    require(len(calibration.slopes) == len(spec.usual_slopes))
    if spec.needs_support:
        counts = counts._replace(support=_decode_cells(arrays, "support"))
    refinement = None
    if spec.refine:
        lengths, *cells, intercepts = ungroup(
            arrays, "margins", lengths="u2", classes="u2", values="f4", intercepts="f8"
        )
        margins = Cells(offsets_of(lengths), *cells)
        require(
            len(intercepts) == len(classes),
            len(margins.offsets) == len(run_offsets(counts.frequent(spec.min_count).cells.keys)),
            margins.offsets[-1] == len(margins.classes) == len(margins.values),
            (margins.classes < len(classes)).all(),
        )
        refinement = Refinement(margins, intercepts)
    return TextModel(spec, counts, calibration, refinement, columns)


def encode_counts(counts: TextCounts, prefix: str) -> dict[str, Array]:
    return (
        group(f"{prefix}totals", counts.totals)
        | group(f"{prefix}cells", counts.cells)
        | group(f"{prefix}vocabulary", counts.vocabulary)
    )


def decode_counts(arrays: dict[str, Array], prefix: str, classes: Classes) -> TextCounts:
    totals = ungroup(arrays, f"{prefix}totals", documents="i8", amounts="i8", volumes="i8")
    cells = _decode_cells(arrays, f"{prefix}cells")
    words = Vocabulary(
        *ungroup(arrays, f"{prefix}vocabulary", keys="u8", lengths="u1", letters="u4")
    )
    require(
        all(len(total) == len(classes) for total in totals),
        (cells.classes < len(classes)).all(),
        (cells.keys[:-1] <= cells.keys[1:]).all(),
        len(words.keys) == len(words.lengths),
        words.lengths.sum() == len(words.letters),
    )
    return TextCounts(classes, Totals(*totals), cells, words)


def _decode_cells(arrays: dict[str, Array], name: str) -> Counts:
    cells = Counts(*ungroup(arrays, name, keys="u8", classes="u2", values="i8"))
    require(len(cells.keys) == len(cells.classes) == len(cells.values))
    return cells
