"""A Dask scheduler and its workers, as real processes on loopback."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from distributed import Client

_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_SECONDS = 60


@contextmanager
def cluster(workers):
    """A client, whose ``add_workers(n)`` starts more workers. Each has one thread in all."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *_ON_LOOPBACK]
            environment = os.environ | {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
            process = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)

        def add_workers(count):
            wanted = len(client.nthreads()) + count
            for _ in range(count):
                start("worker", address, "--nthreads=1", "--no-nanny", "--local-directory", folder)
            client.wait_for_workers(wanted, _SECONDS)

        start("scheduler", "--port", 0, "--scheduler-file", described := folder / "scheduler.json")
        deadline = time.monotonic() + _SECONDS
        while not (described.exists() and described.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        address = json.loads(described.read_text())["address"]
        client = stack.enter_context(Client(address))
        client.add_workers = add_workers
        add_workers(workers)
        yield client
