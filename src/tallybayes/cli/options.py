"""Options that commands of every kind share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from tallybayes.core.errors import Error

jobs_option = click.option(
    "--jobs", "n_jobs", type=click.IntRange(min=1), metavar="N", help="Cores to use. [default: all]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
report_option = click.option(
    "--report", metavar="FILE.html", help="Also write a page of charts, features and mistakes."
)


def top_option(default: int, meaning: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"{meaning} [default: {default}]"
    return click.option(
        "--top", type=click.IntRange(min=0), default=default, metavar="N", help=text
    )


def read_json(option: str, given: str) -> Any:
    """JSON, or a file of it."""
    is_inline = given.lstrip().startswith(("{", "["))
    try:
        return json.loads(given if is_inline else Path(given).read_bytes())
    except (ValueError, RecursionError) as error:
        raise Error(f"{option if is_inline else given}: not JSON: {error}") from None
