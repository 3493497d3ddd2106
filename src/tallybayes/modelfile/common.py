"""What several kinds of model file share: a header, groups of arrays, and checks."""

from typing import TYPE_CHECKING, Any

from tallybayes.core.arrays import Array
from tallybayes.core.calibration import Calibration
from tallybayes.core.columns import Columns
from tallybayes.core.labels import Classes, union

if TYPE_CHECKING:
    from tallybayes.models import Model


def encode_header(model: "Model") -> dict[str, Any]:
    parameters = dict(model.parameters())
    if isinstance(prior := parameters["class_prior"], dict):
        # JSON's keys are strings, and labels need not be.
        parameters["class_prior"] = {"labels": list(prior), "shares": list(prior.values())}
    return {
        "kind": model.KIND,
        "parameters": parameters,
        "classes": model.classes,
        "columns": model.columns._asdict(),
        "slopes": model.calibration.slopes,
        "biases": model.calibration.biases_of(model.classes).tolist(),
    }


def decode_header(header: dict[str, Any]) -> tuple[dict[str, Any], Classes, Calibration, Columns]:
    parameters, classes = header["parameters"], tuple(header["classes"])
    require(classes == union(classes))
    if isinstance(prior := parameters["class_prior"], dict):
        parameters["class_prior"] = dict(zip(prior["labels"], prior["shares"], strict=True))
    biases = dict(zip(classes, header["biases"], strict=True))
    columns = Columns(header["columns"]["label"], tuple(header["columns"]["texts"]))
    return parameters, classes, Calibration(tuple(header["slopes"]), biases), columns


def group(name: str, fields: Any) -> dict[str, Array]:
    """The arrays of a named tuple, under one name."""
    return {f"{name}.{field}": array for field, array in fields._asdict().items()}


def ungroup(arrays: dict[str, Array], name: str, **types: str) -> list[Array]:
    return [
        arrays[f"{name}.{field}"].astype(kind, copy=False).ravel() for field, kind in types.items()
    ]


def require(*checks: Any) -> None:
    """Kernels trust their indices, and a checksum only says that the writer meant these bytes."""
    if not all(checks):
        raise ValueError("its arrays do not fit together")
