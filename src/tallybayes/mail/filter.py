"""The spam filter as the library offers it: raw messages in, verdicts out."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Self

from tallybayes.core.errors import Error
from tallybayes.mail import scoring
from tallybayes.mail.features import extract
from tallybayes.mail.fields import Bundle, fields_of
from tallybayes.mail.message import Message
from tallybayes.mail.store import Store, default_path
from tallybayes.mail.verdicts import LABELS, Classification, Settings, Totals

if TYPE_CHECKING:
    from tallybayes.mail.bulk import Job


class MailFilter:
    """A spam filter on a store, which is made when it first learns.

    Messages are raw bytes, as they are in a file. Threads and processes can share a store.

    Parameters
    ----------
    path : path or None
        The store; by default ``mail.db`` in the user's data folder.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.store = Store(os.path.abspath(default_path() if path is None else path))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def classify(self, raw: bytes) -> Classification:
        """The verdict on a message, with its probability, score and evidence."""
        fields = fields_of(Message(_checked(raw)))
        features, found = extract(Bundle.of([fields]))
        table, totals, settings = self.store.view(features.keys)
        (score,), odds = scoring.score(features, table, totals)
        explain = partial(scoring.evidence, fields, features, found, odds)
        return Classification(score, totals, settings, explain)

    def learn(self, raw: bytes, label: str) -> str:
        """Learn a message as ``"spam"`` or ``"ham"``.

        Returns ``"learned"``, ``"moved"`` if it had the other label, or ``"known"`` if this one.
        """
        (outcome,) = self.learn_many([raw], label)
        return outcome

    def unlearn(self, raw: bytes) -> bool:
        """Take a message out exactly, and return whether it had been learned."""
        from tallybayes.mail import bulk, ledger

        return ledger.UNLEARNED in bulk.learn(self.store, _job([raw]), forget=True)

    def learn_many(self, messages: Iterable[bytes], label: str) -> Counter[str]:
        """Far faster than `learn` in a loop. Returns how often each of its outcomes came up."""
        from tallybayes.mail import bulk

        if label not in LABELS:
            raise Error(f"the label must be 'spam' or 'ham', not {label!r}")
        return bulk.learn(self.store, _job(messages, LABELS.index(label)))

    def classify_many(self, messages: Iterable[bytes]) -> Iterator[Classification]:
        """Far faster than `classify` in a loop, but gives no evidence."""
        from tallybayes.mail import bulk

        return (result for _, _, result in bulk.classify(self.store, _job(messages)))

    @property
    def totals(self) -> Totals:
        """The ``ham`` and ``spam`` messages learned, and their distinct ``tokens``."""
        with self.store.reading() as transaction:
            return transaction.totals

    @property
    def settings(self) -> Settings:
        with self.store.reading() as transaction:
            return transaction.settings

    def configure(
        self,
        *,
        spam_above: float | None = None,
        ham_below: float | None = None,
        min_ham: int | None = None,
    ) -> Settings:
        """Change thresholds, for everything that uses this store."""
        with self.store.writing() as transaction:
            changes = zip((spam_above, ham_below, min_ham), transaction.settings, strict=True)
            transaction.put(
                Settings._make(old if new is None else new for new, old in changes).checked()
            )
        return transaction.settings


def _checked(raw: bytes) -> bytes:
    if not isinstance(raw, bytes | bytearray | memoryview):
        raise Error(f"a message must be bytes, not {type(raw).__name__}")
    return bytes(raw)


def _job(messages: Iterable[bytes], label: int = 0) -> "Job":
    # In this process: a library should not start others behind its caller's back.
    from tallybayes.mail.bulk import Job
    from tallybayes.sources.mailboxes import Mail

    return Job((Mail("", place, _checked(raw)), label) for place, raw in enumerate(messages))
