"""``tallybayes mail serve``."""

import asyncio

import click

from tallybayes.cli.mail.reading import store_option
from tallybayes.cli.staying import listening_on, resume_collecting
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
    """Answer mail servers, as SpamAssassin's spamd would.

    Its clients include spamc, Exim and spamass-milter.

    \b
    Example:
      tallybayes mail serve &
      spamc -x -p 7833 < message.eml
    """
    if listen is not None and path is not None:
        raise click.UsageError("Give --listen or --socket, not both.")
    with (
        listening_on(listen or _DEFAULT_ADDRESS) if path is None else listening_at(path) as listener
    ):
        server, place = Server(mail, allow_learn=allow_learn), path or Address.of(listener)
        resume_collecting()
        asyncio.run(server.run(listener, lambda: notice(f"Listening on {place}")))
