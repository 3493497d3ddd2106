"""A command's connection to a scheduler, whose failures are one line."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from distributed import Client, KilledWorker, Security
from distributed.comm import CommClosedError, get_address_host_port, parse_address

from tallybayes import __version__
from tallybayes.core.errors import Error

_SECONDS_TO_CONNECT = 5
_SECONDS_FOR_A_WORKER = 60

log = logging.getLogger("tallybayes")


@contextmanager
def connected(address: str) -> Iterator[Client]:
    for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="distributed")
    _check_address(address)
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except OSError as error:
        cause = str(error.__cause__ or error).rpartition(": ")[2]
        raise Error(f"cannot reach a Dask scheduler at {address}: {cause}") from None
    try:
        _check_workers(client, address)
        yield client
    except KilledWorker as error:
        part = error.task[-1] if isinstance(error.task, tuple) else "merging counts"
        raise Error(
            f"{part}: every worker that tried this died, perhaps for lack of memory"
        ) from None
    except Exception as error:  # a client that has closed raises a plain one
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise Error(f"the Dask scheduler at {address} was lost, or cancelled the job") from None
    finally:
        client.close(timeout=_SECONDS_TO_CONNECT)


def _check_address(address: str) -> None:
    """A client that fails on one of these is left open, and holds up the exit."""
    try:
        is_sound = 0 < get_address_host_port(address)[1] < 1 << 16
    except ValueError:
        is_sound = False
    if not is_sound:
        raise Error(f"{address!r} is not a scheduler's address, such as tcp://head:8786")
    is_secure = parse_address(address)[0] in ("tls", "wss")
    if is_secure and not Security().get_connection_args("client")["ssl_context"]:
        raise Error(f"{address} needs certificates: set distributed.comm.tls in Dask's settings")


def _check_workers(client: Client, address: str) -> None:
    def version() -> str:  # sent as code, since tallybayes may be what is missing
        try:
            return f"tallybayes {__import__('tallybayes').__version__}"
        except ImportError:
            return "no tallybayes"

    if not client.nthreads():
        log.warning("Waiting for the scheduler at %s to have a worker.", address)
        try:
            client.wait_for_workers(1, _SECONDS_FOR_A_WORKER)
        except TimeoutError:
            raise Error(f"the Dask scheduler at {address} has no workers") from None
    found = {f"the worker at {worker}": has for worker, has in client.run(version).items()}
    for name, has in (found | {"the scheduler": client.run_on_scheduler(version)}).items():
        if has != f"tallybayes {__version__}":
            raise Error(f"{name} has {has}, and this machine has {__version__}")
