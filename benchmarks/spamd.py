"""``mail serve`` through ``spamc``, beside a call of bogofilter and SpamAssassin's own spamd."""

import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpora import mail_splits
from benchmarks.measuring import print_table
from benchmarks.peers import Bogofilter
from tallybayes.mail import MailFilter

_MESSAGES = 1_000
# SpamAssassin gets fewer, or the run would take minutes.
_MESSAGES_FOR_SPAMASSASSIN = 150
_REQUESTS = 100_000
_MEMORY_READINGS = 4
# The run on memory takes the shorter messages, to keep it brief.
_SHORT_BYTES = 2_000
_SECONDS_TO_START = 120


@contextmanager
def _daemon(port: int, *command: Any) -> Iterator[int]:
    """Yield the process's id once it answers."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) as process:
        try:
            deadline = time.monotonic() + _SECONDS_TO_START
            while subprocess.call([*_spamc(port), "-K"], stdout=quiet, stderr=quiet):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
            yield process.pid
        finally:
            process.terminate()


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _spamc(port: int) -> list[str]:
    return ["spamc", "-x", "-d", "127.0.0.1", "-p", str(port)]


def _seconds(command: Sequence[str], path: Path) -> float:
    """Of a whole call. `subprocess` would add more of its own than these differ by."""
    files = [
        (os.POSIX_SPAWN_OPEN, 0, path, os.O_RDONLY, 0),
        (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
    ]
    program, environment = shutil.which(command[0]), dict(os.environ)
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, command, environment, file_actions=files), 0)
    if status:
        raise RuntimeError(f"{command[0]} failed on {path}")
    return time.perf_counter() - started


def _race(peer: str, ours: Sequence[str], theirs: Sequence[str], paths: list[Path]) -> list[str]:
    """The two take turns on each message."""
    times = [[_seconds(command, path) for command in (ours, theirs)] for path in paths]
    row = [peer, f"{len(paths):,}"]
    for our, their in 1e3 * np.percentile(times, (50, 99), axis=0):
        row += [f"{our:.1f} ms ({their:.1f} ms)", f"{their / our:.2f}×"]
    return row


def _memory(process: int, port: int, paths: Sequence[Path]) -> Iterator[Sequence[str]]:
    short = [raw for raw in map(Path.read_bytes, paths) if len(raw) < _SHORT_BYTES]
    requests = cycle(
        b"PROCESS SPAMC/1.5\r\nContent-length: %d\r\n\r\n%b" % (len(raw), raw) for raw in short
    )
    step = _REQUESTS // _MEMORY_READINGS
    for done in range(0, _REQUESTS + 1, step):
        for request in islice(requests, step if done else 0):
            with socket.create_connection(("127.0.0.1", port)) as client:
                client.sendall(request)
                with client.makefile("rb") as reply:
                    if not reply.read().startswith(b"SPAMD/1.1 0 "):
                        raise RuntimeError("the server refused a request")
        kibibytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)]))
        yield f"{done:,}", f"{kibibytes * 1024 / 1e6:.1f} MB"


def report() -> None:
    if missing := [name for name in ("spamc", "spamd", "bogofilter") if not shutil.which(name)]:
        print(f"spamd is left out: {', '.join(missing)} must be installed.", file=sys.stderr)
        return
    with tempfile.TemporaryDirectory() as name:
        splits = mail_splits(folder := Path(name))
        split = max(
            splits, key=lambda split: (split.corpus == "spamassassin", len(split.train["ham"]))
        )
        Bogofilter(folder).learn(split.train)
        with MailFilter(store := folder / "mail.db") as mail:
            for label, paths in split.train.items():
                mail.learn_many(map(Path.read_bytes, paths), label)
        paths = split.test["ham"] + split.test["spam"]
        paths = random.Random(0).sample(paths, min(len(paths), _MESSAGES))
        bogofilter = ["bogofilter", "-C", "-d", str(folder / "bogofilter"), "-e", "-p"]
        serve = (sys.executable, "-m", "tallybayes", "mail", "serve", "--store", store)
        with _daemon(port := _free_port(), *serve, f"--listen=:{port}") as process:
            rows = [_race("`bogofilter -e -p`", _spamc(port), bogofilter, paths)]
            options = ("--local", "--nouser-config", "--syslog=stderr", "--cf=use_bayes 0")
            with _daemon(other := _free_port(), "spamd", *options, f"--listen=127.0.0.1:{other}"):
                few = paths[:_MESSAGES_FOR_SPAMASSASSIN]
                rows.append(_race("`spamd --local`", _spamc(port), _spamc(other), few))
            print_table(
                f"One message through `spamc` (and the peer's): {split.corpus}, {split.name}",
                ("Peer", "Messages", "Median", "Ratio", "99th percentile", "Ratio"),
                rows,
            )
            print_table(
                "The server's memory", ("Requests", "Resident"), _memory(process, port, paths)
            )
