"""The ``tallybayes`` command: finds a subcommand, and turns its failures into one line."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from tallybayes import __version__
from tallybayes.core.errors import Error

_COMMANDS = ("train", "predict", "evaluate", "explain", "learn", "unlearn", "merge", "inspect")


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"tallybayes.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as after `| head`: Click leaves quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message = f"{place}{error.strerror or error}"
        except MemoryError:
            message = "there is not enough memory"
        except Error as error:
            message = str(error)
        from tallybayes.cli.terminal import printable

        raise click.ClickException(printable(message))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="tallybayes")
def main() -> None:
    """Classify text with naive Bayes.

    \b
    Example:
      tallybayes train reviews.csv -o reviews.tally
      tallybayes predict reviews.tally --input "A fine film"
    """


def run() -> None:
    """Run as a process of our own, which may be set up for speed."""
    # No matrix here is large, and BLAS threads would take time to start and then compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and rows make many objects and few cycles, so frequent collection is wasted.
    gc.set_threshold(1_000_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # it may not be able to show Chinese
    try:
        main(prog_name="tallybayes")
    finally:
        gc.freeze()  # spares the exit a last, long collection
