"""``tallybayes serve``."""

import click

from tallybayes.cli.options import jobs_option
from tallybayes.cli.staying import listening_on, resume_collecting
from tallybayes.cli.terminal import notice
from tallybayes.core.errors import needing
from tallybayes.servers.address import Address

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


@click.command()
@click.argument("model")
@click.option(
    "--listen", default="127.0.0.1:8000", metavar="HOST:PORT", help="[default: 127.0.0.1:8000]"
)
@click.option(
    "--allow-host",
    "hosts",
    metavar="NAME",
    multiple=True,
    help="Another name that requests may use, as through a proxy; may be repeated.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=30.0,
    metavar="SECONDS",
    help="For a request to arrive. [default: 30]",
)
@jobs_option
def serve(
    model: str, listen: str, hosts: tuple[str, ...], timeout: float, n_jobs: int | None
) -> None:
    """Serve predictions over HTTP, and a page for trying the model.

    A model file that is replaced is picked up at once.

    \b
    Example:
      tallybayes serve reviews.tally
      curl localhost:8000/predict -d '{"texts": ["A fine film"]}'
    """
    with needing("serve", "serving HTTP"):
        from tallybayes.servers.http.app import Service
        from tallybayes.servers.http.connections import run
        from tallybayes.servers.http.current import Current

    with listening_on(listen) as listener:
        address = Address.of(listener)
        names = {*_LOOPBACK_NAMES, address.host, *map(str.lower, hosts)}
        service = Service(Current(model), names if hosts or address.is_loopback else None, n_jobs)
        resume_collecting(20_000)  # a batch makes many objects
        run(
            service.app(),
            listener,
            timeout,
            lambda: notice(f"Serving {model} at http://{address}/"),
        )
