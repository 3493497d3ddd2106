"""The page on which a person tries the model."""

import os
from base64 import b64encode
from hashlib import sha256
from html import escape
from importlib.resources import files

import numpy as np

from tallybayes import models
from tallybayes.core.display.markup import as_html, escaped
from tallybayes.core.words import counted
from tallybayes.models import Inputs, Model
from tallybayes.text.model import TextModel

_SCRIPT, _STYLE = (
    files(__package__).joinpath(f"page.{end}").read_text("utf-8") for end in ("js", "css")
)
_CLASSES_SHOWN = 8
_CATEGORIES_OFFERED = 100
_HINTS = {"number": 'inputmode="decimal"', "date": 'placeholder="2030-12-31"'}

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
        f"script-src 'sha256-{b64encode(sha256(_SCRIPT.encode()).digest()).decode()}'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
}


def form(model: Model, path: str) -> str:
    name = escaped(os.path.basename(path))
    learned = (
        f"{counted(model.counts.documents, model.NOUN)} in {counted(len(model.classes), 'class')}"
    )
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">'
        f"<title>{name}</title><style>{_STYLE}</style><h1>{name}</h1>"
        f'<p class="note">A {model.KIND} model of {learned}.</p>'
        f'<main><form data-kind="{model.KIND}" autocomplete="off">{_fields(model)}</form>'
        '<section id="result" aria-live="polite">'
        f'<p class="note">Type a {model.NOUN} to see its probabilities and the evidence.</p>'
        f"</section></main><script>{_SCRIPT}</script></html>"
    )


def _fields(model: Model) -> str:
    if isinstance(model, TextModel):
        return '<label>Text<textarea name="text" rows="12" dir="auto" autofocus></textarea></label>'
    encoder, fields = model.spec.encoder, []
    rare = dict(zip(encoder.categories, model.counts.rare, strict=True))
    for at, column in enumerate(encoder.columns):
        name = f'name="{escape(column.name)}"'
        field = f"<input {name} {_HINTS.get(column.kind, '')}>"
        if column.kind == "text":
            field = f'<textarea {name} rows="3" dir="auto"></textarea>'
        elif at in rare:
            values = (*encoder.categories[at].common, *rare[at].values)[:_CATEGORIES_OFFERED]
            options = "".join(f'<option value="{escape(value)}">' for value in values if value)
            field = f'<input {name} list="c{at}"><datalist id="c{at}">{options}</datalist>'
        fields.append(f"<label>{escaped(column.name)} <small>{column.kind}</small>{field}</label>")
    return "".join(fields)


def result(model: Model, one: Inputs) -> str:
    (probabilities,) = model.probabilities(one)
    bars = "".join(
        f'<tr><th dir="auto">{escaped(model.classes[label])}</th>'
        f"<td>{probabilities[label]:.1%}</td>"
        f'<td><div style="width:{probabilities[label]:.1%}"></div></td></tr>'
        for label in np.argsort(-probabilities, kind="stable")[:_CLASSES_SHOWN].tolist()
    )
    return f'<table class="bars">{bars}</table>{as_html(models.explain(model, one))}'
