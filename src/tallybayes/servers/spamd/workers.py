"""Where the work on a message is done, so that it holds up no other."""

import asyncio
import multiprocessing
import signal
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

from tallybayes.core import limits
from tallybayes.core.processes import follow_parent
from tallybayes.mail import MailFilter
from tallybayes.mail.resident import make_resident
from tallybayes.servers.spamd import answers
from tallybayes.servers.spamd.protocol import Request

# Most mail is shorter, and takes less time to judge than to hand to a thread and back.
_BRIEF_BYTES = 12_000
# Not for speed, as parsing holds the GIL, but so that quick messages can pass slow ones.
_THREADS = 32


class Workers:
    def __init__(self, mail: MailFilter) -> None:
        make_resident(mail)
        mail.store.seconds_to_wait = limits.SPAMD_SECONDS_FOR_LOCK
        mail.store.view()  # loads the counts, or fails now if the store is damaged
        self._mail = mail
        self._threads, self._learner = ThreadPoolExecutor(_THREADS), ThreadPoolExecutor(1)
        self._process: ProcessPoolExecutor | None = None

    def close(self) -> None:
        for pool in filter(None, (self._threads, self._learner, self._process)):
            pool.shutdown()

    async def answer(self, request: Request) -> bytes:
        run = asyncio.get_running_loop().run_in_executor
        if request.verb == "TELL":
            return await run(self._learner, answers.tell, self._mail, request)
        if len(request.message) <= _BRIEF_BYTES:
            return answers.judge(self._mail, request)
        if len(request.message) <= limits.SMALL_SPAMD_BYTES:
            return await run(self._threads, answers.judge, self._mail, request)
        # One call of a parser can keep the GIL for half a second on a message so large.
        pool = self._process = self._process or ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), _start_process
        )
        try:
            return await run(pool, _judge_apart, self._mail.store.path, request)
        except BrokenExecutor:
            if self._process is pool:
                self._process = None
            raise


def _start_process() -> None:
    follow_parent()
    # A service manager signals every process, and this one has its messages to finish.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _judge_apart(store: str, request: Request) -> bytes:
    with MailFilter(store) as mail:
        return answers.judge(mail, request)
