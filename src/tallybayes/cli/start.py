"""The first thing that the ``tallybayes`` command runs."""

import gc
import io
import os
import sys


def run() -> None:
    """Run as a process of our own, which may be set up for speed."""
    # No matrix here is large, and BLAS threads would take time to start and then compete.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and rows make many objects and few cycles, so frequent collection is wasted.
    gc.set_threshold(1_000_000)
    # Threads that feed worker processes need the GIL often and briefly.
    sys.setswitchinterval(0.0005)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Buffered even under PYTHONUNBUFFERED, where a short write would pass for a whole one.
        # Escapes stand in for what its encoding lacks.
        sys.stdout = open(  # noqa: SIM115
            sys.stdout.fileno(),
            "w",
            encoding=sys.stdout.encoding,
            errors="backslashreplace",
            closefd=False,
        )
    try:
        # This runs for every message delivered, and importing Click would double its time.
        if sys.argv[1:3] == ["mail", "filter"] and not {"-h", "--help"} & set(sys.argv):
            from tallybayes.cli.mail.delivery import deliver

            sys.exit(deliver(sys.argv[3:]))
        from tallybayes.cli.main import main

        main(prog_name="tallybayes")
    finally:
        gc.freeze()  # spares the exit a last, long collection
