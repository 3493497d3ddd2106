"""A matrix model as a header and named arrays."""

from typing import Any

import numpy as np

from tallybayes.core.arrays import Array
from tallybayes.core.labels import union
from tallybayes.matrices.bernoulli import BernoulliModel
from tallybayes.matrices.categorical import CategoricalModel
from tallybayes.matrices.categories import CategoryCounts
from tallybayes.matrices.gaussian import GaussianModel
from tallybayes.matrices.model import MatrixModel, Schema
from tallybayes.matrices.moments import Moments
from tallybayes.matrices.multinomial import ComplementModel, MultinomialModel
from tallybayes.matrices.spec import MatrixSpec
from tallybayes.matrices.sums import Sums
from tallybayes.modelfile.common import require

_STATES: dict[type[MatrixModel[Any]], Any] = {
    GaussianModel: Moments,
    MultinomialModel: Sums,
    ComplementModel: Sums,
    BernoulliModel: Sums,
    CategoricalModel: CategoryCounts,
}
_MODELS = {model.NAME: model for model in _STATES}


def encode(model: MatrixModel[Any]) -> tuple[dict[str, Any], dict[str, Array]]:
    classes, features, names = model.schema
    header = {
        "kind": model.KIND,
        "model": model.NAME,
        "parameters": model.spec.parameters(),
        "classes": classes.tolist(),
        "class_type": "str" if classes.dtype.kind == "U" else classes.dtype.name,
        "features": features,
        "names": names,
    }
    return header, model.state._asdict()


def decode(header: dict[str, Any], arrays: dict[str, Array]) -> MatrixModel[Any]:
    model, names = _MODELS[header["model"]], header["names"]
    classes = np.array(header["classes"], header["class_type"])
    schema = Schema(classes, header["features"], names and tuple(names))
    fields = {
        name: arrays[name].astype(np.int64 if name == "sizes" else np.float64, copy=False)
        for name in _STATES[model]._fields
    }
    _check_arrays(schema, fields)
    return model(MatrixSpec.checked(**header["parameters"]), schema, _STATES[model](**fields))


def _check_arrays(schema: Schema, arrays: dict[str, Array]) -> None:
    classes, features = tuple(schema.classes.tolist()), schema.features
    sizes = arrays.get("sizes")
    table = len(classes), features if sizes is None else sum(sizes.tolist())
    shapes = {"weights": (len(classes),), "sizes": (features,)}
    require(
        classes == union(classes),
        type(features) is int and min(table) > 0,
        schema.names is None or len(schema.names) == features,
        sizes is None or (sizes > 0).all(),
    )
    for name, array in arrays.items():
        require(
            array.shape == shapes.get(name, table),
            np.isfinite(array).all(),
            name == "means" or (array >= 0).all(),
        )
