"""A group of commands that are imported only when run, and whose failures are one line."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from tallybayes.cli.messages import describe
from tallybayes.cli.terminal import logging_as_notices
from tallybayes.core.errors import Error


class Commands(click.Group):
    """``homes`` gives each command as ``module:function``, or as one name that is both."""

    def __init__(self, *args: Any, package: str, homes: Sequence[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._package = package
        self._homes = {home.rpartition(":")[2].rstrip("_"): home for home in homes}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._homes)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if not (home := self._homes.get(cmd_name)):
            return None
        module, _, function = home.partition(":")
        return getattr(import_module(f"{self._package}.{module}"), function or module)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with logging_as_notices():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as after `| head`: Click leaves quietly
        except (Error, OSError, MemoryError) as error:
            raise click.ClickException(describe(error)) from None
