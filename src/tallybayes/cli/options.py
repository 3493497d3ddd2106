"""Options that commands of every kind share."""

import click

jobs_option = click.option(
    "--jobs", "n_jobs", type=click.IntRange(min=1), metavar="N", help="Cores to use. [default: all]"
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
