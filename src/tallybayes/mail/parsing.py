"""Sharing many messages out as tasks, and parsing one task."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tallybayes.mail.features import expect_bytes
from tallybayes.mail.fields import Bundle, fields_of
from tallybayes.mail.message import Message
from tallybayes.sources.mailboxes import Mail, MailFile

_TASK_BYTES = 1 << 19
_MESSAGE_COST_IN_BYTES = 1_000

# A message or a file of them, with the label that it comes under, if any.
Item = tuple[Mail | MailFile, int]
# Where a message was found: its source, its place there, and its Message-ID.
Origin = tuple[str, int, str | None]


class Task(NamedTuple):
    items: list[Item]
    size: int  # in bytes


class Parsed(NamedTuple):
    """Consecutive messages."""

    origins: list[Origin]
    labels: list[int]
    identities: list[bytes]
    bundle: Bundle


def tasks_of(items: Iterable[Item]) -> Iterator[Task]:
    task, size = [], 0
    for item in _small_items(items):
        task.append(item)
        size += item[0].size if isinstance(item[0], MailFile) else len(item[0].raw)
        if size + _MESSAGE_COST_IN_BYTES * len(task) >= _TASK_BYTES:
            yield Task(task, size)
            task, size = [], 0
    if task:
        yield Task(task, size)


def _small_items(items: Iterable[Item]) -> Iterator[Item]:
    """Workers read small files themselves. Others may be mboxes, and are split here."""
    for item, label in items:
        if isinstance(item, MailFile) and (
            item.path.endswith(".gz") or not 0 < item.size < _TASK_BYTES
        ):
            yield from ((mail, label) for mail in item.messages())
        else:
            yield item, label


def parse(task: Task, *, identify: bool) -> Parsed:
    expect_bytes(task.size)
    origins, labels, identities, fields = [], [], [], []
    for item, label in task.items:
        for source, place, raw in item.messages() if isinstance(item, MailFile) else [item]:
            message = Message(raw)
            origins.append((source, place, message.message_id))
            labels.append(label)
            fields.append(fields_of(message))
            if identify:
                identities.append(message.identity)
    return Parsed(origins, labels, identities, Bundle.of(fields))
