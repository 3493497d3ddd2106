"""``tallybayes train``."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

import click

from tallybayes import modelfile
from tallybayes.cli.data import data_options
from tallybayes.cli.options import connect, jobs_option, scheduler_option
from tallybayes.cli.recipe import Recipe, files_of, recipe_for, training_options
from tallybayes.cli.terminal import notice, progress
from tallybayes.core.errors import Error
from tallybayes.core.labels import Classes
from tallybayes.core.words import counted, first_few
from tallybayes.datasets.dataset import Advance, DataOptions, Dataset
from tallybayes.datasets.roles import Roles
from tallybayes.files import check_writable, locked
from tallybayes.models import Model
from tallybayes.text.model import TextModel

_ROWS_TO_EXPECT_REPEATS = 20
_COLUMNS_NAMED = 8


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@data_options
@training_options
@click.option("--like", metavar="MODEL", help="Train just as this model was, so that they merge.")
@scheduler_option
@jobs_option
def train(
    data: tuple[str, ...],
    output: str,
    options: DataOptions,
    given: dict[str, Any],
    like: str | None,
    scheduler: str | None,
    n_jobs: int | None,
) -> None:
    """Train a model on a labelled text corpus or table.

    DATA is CSV, Excel, Parquet, JSON Lines, fastText's lines, lines of a label and its text, a
    folder with a subfolder for each class, or - for standard input. It may be gzipped.

    \b
    Examples:
      tallybayes train reviews.csv -o reviews.tally --label stars --text body
      tallybayes train customers.csv -o churn.tally --label churned --column zip=category
    """
    check_writable(output, inputs=[*data, *files_of(given)])
    if scheduler and "refine" in given:
        raise Error("--refine needs all the texts in one memory, so it cannot use --scheduler")
    if like and given:
        raise click.UsageError("--like takes all the settings from its model.")
    with progress("Training") as advance, Dataset(data, options) as dataset:
        if like:
            model = _train_like(modelfile.load(like).blank(), dataset, scheduler, advance, n_jobs)
        else:
            model = _train(recipe_for(dataset, given), dataset, scheduler, advance, n_jobs)
    if isinstance(model, TextModel) and not model.counts.frequent(model.spec.min_count).cells.size:
        cause = (
            "no word reaches --min-count"
            if model.counts.cells.size
            else "there are no words in any of the texts"
        )
        raise Error(f"{', '.join(data)}: {cause}")
    with locked(output):
        modelfile.save(model, output)
    notice(_what_it_saw(model))
    _report(model, output)


def _train(
    recipe: Recipe, dataset: Dataset, scheduler: str | None, advance: Advance, n_jobs: int | None
) -> Model:
    if not scheduler:
        return recipe.fit(lambda: dataset.labelled(recipe.roles, (), advance), n_jobs)
    model = _on_cluster(
        scheduler, dataset, recipe.roles, (), lambda job: job.fit(recipe.spec, n_jobs)
    )
    return replace(model, columns=recipe.roles.columns)


def _train_like(
    blank: Model, dataset: Dataset, scheduler: str | None, advance: Advance, n_jobs: int | None
) -> Model:
    roles = dataset.options.roles_for(blank)
    if not scheduler:
        return blank.learn(dataset.labelled(roles, blank.classes, advance), n_jobs)
    return _on_cluster(scheduler, dataset, roles, blank.classes, lambda job: job.learn(blank))


def _on_cluster(
    scheduler: str, dataset: Dataset, roles: Roles, classes: Classes, work: Callable[[Any], Model]
) -> Model:
    with connect(scheduler) as client:
        from tallybayes.cluster import files

        return files.train(client, dataset, roles, classes, work)


def _what_it_saw(model: Model) -> str:
    label = model.columns.label
    if isinstance(model, TextModel):
        return f"Read a text corpus, to predict {label} from {', '.join(model.columns.texts)}."
    names = defaultdict(list)
    for column in model.spec.columns:
        names[column.kind].append(column.name)
    kinds = (f"{kind}: {first_few(some, _COLUMNS_NAMED)}" for kind, some in names.items())
    return f"Read a table, to predict {label} from its other columns ({'; '.join(kinds)})."


def _report(model: Model, output: str) -> None:
    rows, classes, noun = model.counts.documents, len(model.classes), model.NOUN
    notice(f"Learned {counted(rows, noun)} in {counted(classes, 'class')}, and wrote {output}.")
    if classes == 1:
        notice(
            f"Every {noun} has the label {model.classes[0]!r}, so the model can predict no other."
        )
    lone = list(compress(model.classes, model.counts.class_documents == 1))
    if lone and rows >= _ROWS_TO_EXPECT_REPEATS:
        notice(
            f"Only one {noun} has the label {lone[0]!r}; "
            f"{counted(len(lone), 'label')} may be mistyped."
        )
