"""``tallybayes train``."""

from dataclasses import replace
from itertools import compress
from typing import Any

import click

from tallybayes import modelfile
from tallybayes.cli.data import DataOptions, data_options
from tallybayes.cli.messages import describe
from tallybayes.cli.options import jobs_option, read_json
from tallybayes.cli.terminal import counted, notice, progress
from tallybayes.core.columns import Columns
from tallybayes.core.errors import Error
from tallybayes.files import check_writable, locked
from tallybayes.sources.source import lines_of, open_source
from tallybayes.text import training
from tallybayes.text.spec import MODELS, TextSpec
from tallybayes.text.textbook.spec import SMOOTHERS, UNKNOWN
from tallybayes.tokens.tokenizer import NAMES

_ROWS_TO_EXPECT_REPEATS = 20


@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option("-o", "--output", metavar="MODEL", required=True, help="The model file to write.")
@data_options
@click.option("--model", type=click.Choice(MODELS), default="auto", help="The method.")
@click.option("--refine", is_flag=True, help="More accurate, but cannot learn, unlearn or merge.")
@click.option(
    "--calibrate/--no-calibrate", default=None, help="Fit the probabilities. [default: for auto]"
)
@click.option("--tokenizer", type=click.Choice(NAMES), default="auto", help="How to find words.")
@click.option(
    "--min-length", type=click.IntRange(min=1), default=1, metavar="N", help="The shortest token."
)
@click.option("--stop-words", metavar="FILE", help="Words to leave out, one on each line.")
@click.option(
    "--min-count", type=click.IntRange(min=1), default=1, metavar="N", help="The rarest feature."
)
@click.option("--ngrams", type=int, metavar="N", help="Textbook: the longest run of words.")
@click.option("--binary", is_flag=True, default=None, help="Textbook: count a word once in a text.")
@click.option("--smoothing", type=click.Choice(SMOOTHERS), help="Textbook. [default: lidstone]")
@click.option("--alpha", type=float, metavar="X", help="Textbook: Lidstone's count. [default: 1]")
@click.option("--unknown", type=click.Choice(UNKNOWN), help="Textbook: new words. [default: skip]")
@click.option("--vocabulary-size", type=int, metavar="V", help="Textbook: Lidstone's V.")
@click.option("--class-prior", metavar="JSON", help="Shares by label, or in sorted order.")
@jobs_option
def train(
    data: tuple[str, ...],
    output: str,
    options: DataOptions,
    stop_words: str | None,
    class_prior: str | None,
    n_jobs: int | None,
    **parameters: Any,
) -> None:
    """Train a model on labelled texts.

    DATA is CSV, JSON Lines (either may be gzipped) or Parquet, or - for standard input.

    \b
    Example:
      tallybayes train reviews.csv -o reviews.tally --label stars --text body
    """
    check_writable(output, inputs=[*data, *filter(None, [stop_words, class_prior])])
    words = stop_words and _read_words(stop_words)
    prior = class_prior and read_json("--class-prior", class_prior)
    try:
        spec = TextSpec.checked(stop_words=words, class_prior=prior, **parameters)
    except Error as error:
        raise click.UsageError(describe(error)) from None
    with progress("Training") as advance:
        model = training.fit(spec, options.labelled(data, Columns(), (), advance), n_jobs)
    if not model.counts.frequent(spec.min_count).cells.size:
        cause = (
            "no word reaches --min-count"
            if model.counts.cells.size
            else "there are no words in any of the texts"
        )
        raise Error(f"{', '.join(data)}: {cause}")
    with locked(output):
        modelfile.save(replace(model, columns=options.columns(Columns())), output)
    rows, classes = model.counts.documents, len(model.classes)
    notice(f"Learned {counted(rows, 'text')} in {counted(classes, 'class')}, and wrote {output}.")
    if classes == 1:
        notice(f"Every text has the label {model.classes[0]!r}, so the model can predict no other.")
    lone = list(compress(model.classes, model.counts.class_documents == 1))
    if lone and rows >= _ROWS_TO_EXPECT_REPEATS:
        notice(
            f"Only one text has the label {lone[0]!r}; "
            f"{counted(len(lone), 'label')} may be mistyped."
        )


def _read_words(path: str) -> list[str]:
    with open_source(path) as source:
        return [word for line in lines_of(source, None) if (word := line.strip())]
