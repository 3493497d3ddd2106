"""The options that say how to train, and what they come to for some data."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple

import click

from tallybayes.cli.messages import describe
from tallybayes.cli.options import read_json
from tallybayes.core.errors import Error
from tallybayes.datasets.dataset import Dataset
from tallybayes.datasets.roles import Roles
from tallybayes.models import Labelled, Model
from tallybayes.sources.reading import read_lines
from tallybayes.text import training
from tallybayes.text.spec import MODELS, TextSpec
from tallybayes.text.textbook.spec import SMOOTHERS, UNKNOWN
from tallybayes.tokens.tokenizer import NAMES

# Spelled out, so that training on text imports nothing of tables.
_TABLE_MODELS = ("naive", "aode", "tan", "kdb")
_NUMERIC = ("gaussian", "kernel", "bins")
_SHARED = ("model", "alpha", "class_prior")
_OF_TABLES = ("table", "columns", "numeric", "ddof", "prior_alpha")
_POSITIVE = click.IntRange(min=1)

_OPTIONS = [
    click.option("--model", type=click.Choice([*MODELS, *_TABLE_MODELS]), help="[default: auto]"),
    click.option("--class-prior", metavar="JSON", help="Shares by label, or in sorted order."),
    click.option(
        "--refine",
        is_flag=True,
        default=None,
        help="Text: more accurate, but cannot learn, unlearn or merge.",
    ),
    click.option(
        "--calibrate/--no-calibrate",
        default=None,
        help="Text: fit the probabilities. [default: for auto]",
    ),
    click.option("--tokenizer", type=click.Choice(NAMES), help="Text: how to find words."),
    click.option("--min-length", type=_POSITIVE, metavar="N", help="Text: the shortest token."),
    click.option("--stop-words", metavar="FILE", help="Text: words to leave out, one a line."),
    click.option("--min-count", type=_POSITIVE, metavar="N", help="Text: the rarest feature."),
    click.option(
        "--max-features",
        type=_POSITIVE,
        metavar="N",
        help="Text: the vocabulary's budget. [default: 30 million]",
    ),
    click.option("--ngrams", type=int, metavar="N", help="Textbook: the longest run of words."),
    click.option(
        "--binary", is_flag=True, default=None, help="Textbook: count a word once in a text."
    ),
    click.option("--smoothing", type=click.Choice(SMOOTHERS), help="Textbook. [default: lidstone]"),
    click.option(
        "--unknown", type=click.Choice(UNKNOWN), help="Textbook: new words. [default: skip]"
    ),
    click.option("--vocabulary-size", type=int, metavar="V", help="Textbook: Lidstone's V."),
    click.option(
        "--alpha", type=float, metavar="X", help="Textbook and naive: the added count. [default: 1]"
    ),
    click.option(
        "--table", is_flag=True, default=None, help="Read DATA as a table, whatever its columns."
    ),
    click.option(
        "--column",
        "columns",
        metavar="COL=KIND",
        multiple=True,
        help="Table: number, date, category, text or ignore; may be repeated.",
    ),
    click.option("--numeric", type=click.Choice(_NUMERIC), help="Naive. [default: gaussian]"),
    click.option("--ddof", type=int, metavar="N", help="Naive: of the variances. [default: 1]"),
    click.option(
        "--prior-alpha", type=float, metavar="X", help="Naive: added to each class's rows."
    ),
]
_NAMES = (
    *_SHARED,
    *_OF_TABLES,
    *("refine", "calibrate", "tokenizer", "min_length", "stop_words", "min_count"),
    "max_features",
    *("ngrams", "binary", "smoothing", "unknown", "vocabulary_size"),
)


class Recipe(NamedTuple):
    roles: Roles
    spec: Any  # a `TextSpec`, or a table's `Settings`

    def fit(self, read: Callable[[], Iterable[Labelled]], n_jobs: int | None) -> Model:
        if self.roles.texts:
            return replace(training.fit(self.spec, read(), n_jobs), columns=self.roles.columns)
        from tallybayes.tables.training import fit

        return replace(fit(self.spec, read, n_jobs), columns=self.roles.columns)


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass those that were given to ``command`` as one ``given``."""

    @wraps(command)
    def wrapped(**values: Any) -> None:
        given = {name: value for name in _NAMES if (value := values.pop(name)) not in (None, ())}
        command(given=given, **values)

    for option in reversed(_OPTIONS):
        option(wrapped)
    return wrapped


def files_of(given: dict[str, Any]) -> list[str]:
    """The options' values that may be files to read."""
    return [given[name] for name in ("stop_words", "class_prior") if name in given]


def recipe_for(data: Dataset, given: dict[str, Any]) -> Recipe:
    """An option that only one kind of model has settles the kind. Otherwise the columns do."""
    parameters, kind = dict(given), _kind(given)
    if "class_prior" in given:
        parameters["class_prior"] = read_json("--class-prior", given["class_prior"])
    if "stop_words" in given:
        parameters["stop_words"] = list(
            filter(None, map(str.strip, read_lines(given["stop_words"])))
        )
    if kind == "text":  # wrong usage is told before any data is read
        _checked(TextSpec.checked, parameters)
    roles = data.find_roles(kind)
    if roles.texts:
        return Recipe(roles, _checked(TextSpec.checked, parameters))
    from tallybayes.tables.settings import Settings

    parameters.pop("table", None)
    pairs = [pair.rpartition("=") for pair in given.get("columns", ())]
    if not all(name for name, _, _ in pairs):
        raise click.UsageError("--column takes a name and a kind, as in zip=category.")
    kinds = dict.fromkeys(data.options.texts, "text") | {name: kind for name, _, kind in pairs}
    return Recipe(roles, _checked(Settings.checked, parameters | {"columns": kinds or None}))


def _kind(given: dict[str, Any]) -> str | None:
    kinds = {}  # with an option that says so
    for name in given:
        if name not in _SHARED:
            option = "column" if name == "columns" else name.replace("_", "-")
            kinds["table" if name in _OF_TABLES else "text"] = f"--{option}"
    if (model := given.get("model", "auto")) != "auto":
        kinds["table" if model in _TABLE_MODELS else "text"] = f"--model {model}"
    if len(kinds) > 1:
        raise click.UsageError(f"{kinds['text']} is for text, and {kinds['table']} for tables.")
    return next(iter(kinds), None)


def _checked(check: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    try:
        return check(**parameters)
    except Error as error:
        raise click.UsageError(describe(error)) from None
