"""Making passes, once or until stopped, over connections that may fail."""

import logging
import sqlite3
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

from imapclient import IMAPClient

from tallybayes.files import locked
from tallybayes.mail import MailFilter
from tallybayes.mail.imap import statefile
from tallybayes.mail.imap.connection import Account, connected
from tallybayes.mail.imap.errors import Disrupted, Setback
from tallybayes.mail.imap.folder import Folder
from tallybayes.mail.imap.names import find_folders
from tallybayes.mail.imap.sorting import Outcome, Sorter
from tallybayes.mail.imap.state import State
from tallybayes.mail.imap.stopping import Stopper
from tallybayes.mail.verdicts import HAM, SPAM

_log = logging.getLogger("tallybayes")

_FIRST_PAUSE, _LONGEST_PAUSE = 1, 300  # seconds
_RETRIES_OF_ONE_RUN = 3


@dataclass
class Runner:
    mail: MailFilter
    account: Account
    inbox: str
    junk: str | None
    dry_run: bool
    interval: float | None  # the most seconds between passes; None for a single pass
    report: Callable[[Outcome], None]  # hears of each complete pass
    _stopper: Stopper = field(default_factory=Stopper, init=False)
    _outcome: Outcome = field(default_factory=Outcome, init=False)
    _failures: int = field(default=0, init=False)  # in a row

    def run(self) -> None:
        path = statefile.path_beside(self.mail.store.path)
        with self._stopper.listening(), statefile.opened(path, scratch=self.dry_run) as database:
            while True:
                try:
                    with connected(self.account) as client:
                        return self._make_passes(client, database, path)
                except Setback as setback:
                    self._pause_after(setback)

    def _make_passes(self, client: IMAPClient, database: sqlite3.Connection, path: str) -> None:
        inbox, junk = find_folders(client, self.inbox, self.junk)
        name = f"{self.account.user}@{self.account.host.lower()}/{inbox}"
        while True:
            # Runs take turns by the pass, so a watcher holds up no other for long.
            with nullcontext() if self.dry_run else locked(path):
                folders = {HAM: Folder(client, inbox), SPAM: Folder(client, junk)}
                with database:  # rolls back a step that is broken off
                    state = State(database, name)
                    Sorter(
                        self.mail, state, folders, self._stopper, self._outcome, self.dry_run
                    ).run()
            self.report(self._outcome)
            self._outcome = Outcome()
            if self.interval is None:
                return
            self._stopper.check()
            if not folders[HAM].await_news(self.interval):
                time.sleep(self.interval)
            self._failures = 0

    def _pause_after(self, setback: Setback) -> None:
        worth_retrying = isinstance(setback, Disrupted) and self._failures < _RETRIES_OF_ONE_RUN
        if self.interval is None and not worth_retrying:
            raise setback
        self._stopper.check()
        pause = min(_FIRST_PAUSE * 2**self._failures, _LONGEST_PAUSE)
        self._failures += 1
        _log.warning("%s. Trying again in %g s.", str(setback).rstrip("."), pause)
        time.sleep(pause)
