"""A filter for a process that stays: compiled from the start, and with its counts in memory."""

import os
import tempfile
import threading

from tallybayes.core.kernels import Buffer, compile_always
from tallybayes.mail.filter import MailFilter
from tallybayes.mail.store import Store, View
from tallybayes.mail.verdicts import HAM, SPAM

# Loading every count costs about as much as looking so many messages up on disk. Waiting that
# long after a change means that a store which keeps changing is not loaded over and over.
_MESSAGES_BEFORE_LOADING = 20
# HTML in an unlabelled encoding takes every path that imports or compiles on first use.
_SAMPLE = "Subject: Hello\nContent-Type: text/html\n\n<p>你好，这是一封普通的邮件。".encode("gbk")


class ResidentStore(Store):
    """Answers from memory for as long as nobody has written to the file."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._watcher, self._lock = Store(path), threading.Lock()
        self._revision: object = None
        self._whole: View | None = None
        self._uses = 0

    def close(self) -> None:
        self._watcher.close()
        super().close()

    def view(self, keys: Buffer | None = None) -> View:
        with self._lock:
            if (revision := self._watcher.revision()) != self._revision:
                self._revision, self._whole, self._uses = revision, None, 0
            if self._whole:
                return self._whole
            self._uses += 1
            if self._uses == _MESSAGES_BEFORE_LOADING:
                keys = None
        view = super().view(keys)
        with self._lock:
            if keys is None and revision == self._revision:
                self._whole = view
        return view


def make_resident(mail: MailFilter) -> None:
    """Do now all that would slow down the first messages."""
    compile_always()
    with (
        tempfile.TemporaryDirectory() as folder,
        MailFilter(os.path.join(folder, "rehearsal.db")) as rehearsal,
    ):
        for label in (HAM, SPAM):
            rehearsal.learn(_SAMPLE, label)
        _ = rehearsal.classify(_SAMPLE).evidence
    mail.close()
    mail.store = ResidentStore(mail.store.path)
