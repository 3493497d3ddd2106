"""From a request's JSON to a model's inputs."""

import json
from typing import Any

from starlette.exceptions import HTTPException

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_REQUEST_CELLS, MAX_REQUEST_ROWS
from tallybayes.models import Inputs, Model
from tallybayes.text.model import TextModel


def parse(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise Error(f"the body is not JSON: {cause}") from None
    if not isinstance(fields, dict):
        raise Error("the body must be a JSON object")
    return fields


def is_single(fields: dict[str, Any]) -> bool:
    return "texts" not in fields and "rows" not in fields


def inputs_of(model: Model, fields: dict[str, Any]) -> Inputs:
    """``texts`` or ``rows``, whichever the model takes, or else one ``text`` or ``row``."""
    noun = model.NOUN
    given = [fields[noun]] if noun in fields and is_single(fields) else fields.get(f"{noun}s")
    if not isinstance(given, list):
        raise Error(f'this is a {model.KIND} model: send {{"{noun}s": [...]}}')
    width = len(model.classes) + (0 if isinstance(model, TextModel) else len(model.spec.columns))
    if len(given) > (most := min(MAX_REQUEST_ROWS, MAX_REQUEST_CELLS // width)):
        raise HTTPException(413, f"there are {len(given):,} {noun}s; the limit is {most:,}")
    if isinstance(model, TextModel):
        _check_types(given, {str}, "texts[{}] is not a string")
        return given
    from tallybayes.tables.data.table import Table

    _check_types(
        given, {dict} if model.spec.is_named else {dict, list}, "rows[{}] is not an object"
    )
    for number, row in enumerate(given):
        if not {dict, list}.isdisjoint(map(type, row.values() if type(row) is dict else row)):
            raise Error(f"rows[{number}] has a cell that is a list or an object")
    return Table.of(given)


def _check_types(given: list[Any], types: set[type], message: str) -> None:
    if not set(map(type, given)) <= types:
        raise Error(
            message.format(next(at for at, one in enumerate(given) if type(one) not in types))
        )
