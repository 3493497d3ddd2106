"""Parsing many messages, in worker processes that need neither NumPy nor Numba."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from tallybayes.core.processes import process_map
from tallybayes.mail.features import expect_bytes
from tallybayes.mail.fields import Bundle, fields_of
from tallybayes.mail.message import Message
from tallybayes.sources.mailboxes import Mail, MailFile

_TASK_BYTES = 1 << 19
_MESSAGE_COST_IN_BYTES = 1_000

# A message or a file of them, with the label that it is to be learned under, if any.
Item = tuple[Mail | MailFile, int]


class Origin(NamedTuple):
    """Where a message was found."""

    source: str
    place: int
    message_id: str | None


class Parsed(NamedTuple):
    """Consecutive messages."""

    origins: list[Origin]
    labels: list[int]
    identities: list[bytes]
    bundle: Bundle
    size: int  # in bytes, as they were read


def parse(
    items: Iterable[Item], *, identify: bool, workers: int, advance: Callable[[int], None]
) -> Generator[Parsed, None, None]:
    """``advance`` hears how many bytes have been read so far."""
    done = 0
    for parsed in process_map(partial(_parse, identify=identify), _tasks(items), workers):
        expect_bytes(parsed.size)
        yield parsed
        advance(done := done + parsed.size)


def _tasks(items: Iterable[Item]) -> Iterator[list[Item]]:
    task, size = [], 0
    for item, label in _small_items(items):
        task.append((item, label))
        size += _MESSAGE_COST_IN_BYTES + (
            item.size if isinstance(item, MailFile) else len(item.raw)
        )
        if size >= _TASK_BYTES:
            yield task
            task, size = [], 0
    if task:
        yield task


def _small_items(items: Iterable[Item]) -> Iterator[Item]:
    """Workers read small files themselves. Others may be mboxes, and are split here."""
    for item, label in items:
        if isinstance(item, MailFile) and (
            item.path.endswith(".gz") or not 0 < item.size < _TASK_BYTES
        ):
            yield from ((mail, label) for mail in item.messages())
        else:
            yield item, label


def _parse(task: list[Item], identify: bool) -> Parsed:
    origins, labels, identities, fields, size = [], [], [], [], 0
    for item, label in task:
        for source, place, raw in item.messages() if isinstance(item, MailFile) else [item]:
            message = Message(raw)
            origins.append(Origin(source, place, message.message_id))
            labels.append(label)
            fields.append(fields_of(message))
            if identify:
                identities.append(message.identity)
            size += len(raw)
    return Parsed(origins, labels, identities, Bundle.of(fields), size)
