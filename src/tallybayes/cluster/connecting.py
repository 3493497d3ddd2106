"""A command's connection to a scheduler, whose failures are one line."""

import asyncio
import logging
import sys
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from distributed import Client, KilledWorker, Security, rpc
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
        asyncio.run(_check_scheduler(address, _connection_settings(address)))
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, RuntimeError) as error:
        cause = str(error.__cause__ or error).rpartition(": ")[2] or "it does not answer"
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


def _connection_settings(address: str) -> dict[str, Any]:
    try:
        settings = Security().get_connection_args("client")
    except OSError as error:
        raise Error(
            f"the certificates of distributed.comm.tls in Dask's settings: {error.strerror}"
        ) from None
    if parse_address(address)[0] in ("tls", "wss") and not settings["ssl_context"]:
        raise Error(f"{address} needs certificates: set distributed.comm.tls in Dask's settings")
    return settings


async def _check_scheduler(address: str, settings: dict[str, Any]) -> None:
    """A client would wait for ever on a port that is open but silent, whatever its timeout."""
    async with rpc(address, connection_args=settings, timeout=_SECONDS_TO_CONNECT) as peer:
        try:
            identity = await asyncio.wait_for(peer.identity(), 2 * _SECONDS_TO_CONNECT)
        except (MemoryError, ValueError):  # Dask takes the start of any reply for its length
            identity = {}
    if "workers" not in identity:
        raise Error(f"what answers at {address} is not a Dask scheduler")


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
    # Python first, since code that is sent to another version of it crashes it.
    versions = client.get_versions()
    pythons = {worker: _python(has) for worker, has in versions["workers"].items()}
    _check_same(
        pythons, _python(versions["scheduler"]), "Python", "{}.{}".format(*sys.version_info)
    )
    _check_same(client.run(version), client.run_on_scheduler(version), "tallybayes", __version__)


def _python(versions: dict[str, Any]) -> str:
    return "Python " + ".".join(versions["host"]["python"].split(".")[:2])


def _check_same(workers: dict[str, str], scheduler: str, program: str, ours: str) -> None:
    found = {f"the worker at {worker}": has for worker, has in workers.items()}
    for name, has in (found | {"the scheduler": scheduler}).items():
        if has != f"{program} {ours}":
            raise Error(f"{name} has {has}, and this machine has {ours}")
