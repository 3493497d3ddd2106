"""``tallybayes mail serve``."""

import asyncio
import gc
from contextlib import ExitStack

import click

from tallybayes.cli.mail.reading import store_option
from tallybayes.cli.terminal import notice
from tallybayes.mail import MailFilter
from tallybayes.servers.address import Address
from tallybayes.servers.spamd.server import Server
from tallybayes.servers.spamd.unix import listening_at

_DEFAULT_ADDRESS = "127.0.0.1:7833"


@click.command()
@store_option
@click.option("--listen", metavar="HOST:PORT", help=f"The address. [default: {_DEFAULT_ADDRESS}]")
@click.option("--socket", "path", metavar="FILE", help="Listen on a Unix socket instead.")
@click.option("--allow-learn", is_flag=True, help="Let every client learn and unlearn messages.")
def serve(mail: MailFilter, listen: str | None, path: str | None, allow_learn: bool) -> None:
    """Answer spamc, Exim and spamass-milter, as SpamAssassin's spamd would.

    \b
    Example:
      tallybayes mail serve &
      spamc -x -p 7833 < message.eml
    """
    if listen is not None and path is not None:
        raise click.UsageError("Give --listen or --socket, not both.")
    with ExitStack() as stack:
        if path is None:
            listener = stack.enter_context(Address.parse(listen or _DEFAULT_ADDRESS).listen())
            if not (address := Address.of(listener)).is_loopback:
                notice(f"Anyone who can reach {address} can use this server: it has no passwords.")
        else:
            listener = stack.enter_context(listening_at(path))
        server = Server(mail, allow_learn=allow_learn)
        # Commands all but switch collection off, which a process that stays cannot afford.
        gc.freeze()
        gc.set_threshold(1_000)
        asyncio.run(server.run(listener, lambda: notice(f"Listening on {path or address}")))
