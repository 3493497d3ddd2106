"""A store as JSON Lines: the settings, a line for each message, and a checksum.

The counts are left out, since the ledger gives them exactly.
"""

import json
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import IO, Any, BinaryIO

from tallybayes.core.errors import Error
from tallybayes.core.limits import MAX_LINE_BYTES
from tallybayes.mail import ledger
from tallybayes.mail.features import KEY_BYTES
from tallybayes.mail.ledger import Entry
from tallybayes.mail.store import Store
from tallybayes.mail.verdicts import LABELS, Settings

_FORMAT = "tallybayes mail store"
_VERSION = 1


def export(store: Store, file: BinaryIO) -> None:
    digest = sha256()

    def write(**fields: Any) -> None:
        file.write(line := json.dumps(fields).encode() + b"\n")
        digest.update(line)

    with store.reading() as transaction:
        write(format=_FORMAT, version=_VERSION, settings=transaction.settings._asdict())
        for row in transaction.connection.execute("SELECT * FROM ledger ORDER BY identity"):
            identity, label, keys = Entry.of_row(*row)
            write(identity=identity.hex(), label=LABELS[label == 1], keys=b64encode(keys).decode())
    write(sha256=digest.hexdigest())


def restore(store: Store, file: IO[bytes], name: str) -> Counter[str]:
    """In one transaction, so that a damaged export changes nothing."""
    lines, outcomes = _read(file, name), Counter[str]()
    settings = next(lines)
    with store.writing() as transaction:
        transaction.put(settings)
        for batch in ledger.in_batches(lines):
            outcomes += ledger.update(transaction, batch)
    return outcomes


def _read(file: IO[bytes], name: str) -> Iterator[Any]:
    """The settings, and then each entry."""
    digest = sha256()
    for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
        try:
            fields = json.loads(line)
            if number == 1:
                yield _settings(fields)
            elif "sha256" not in fields:
                yield _entry(fields)
            elif fields["sha256"] != digest.hexdigest():
                raise Error("the export is damaged: its checksum does not match")
            elif file.read(MAX_LINE_BYTES).strip():
                raise Error("the export ends here, but the file goes on")
            else:
                return
        except Error as error:
            raise Error(f"{name}, line {number}: {error}") from None
        except (KeyError, TypeError, ValueError, RecursionError):
            raise Error(
                f"{name}, line {number}: damaged, or not an export of a mail store"
            ) from None
        digest.update(line.rstrip(b"\r\n") + b"\n")
    raise Error(f"{name}: the export is cut short")


def _settings(fields: dict[str, Any]) -> Settings:
    if fields["format"] != _FORMAT:
        raise ValueError
    if fields["version"] > _VERSION:
        raise Error(f"the export has format version {fields['version']}: upgrade tallybayes")
    return Settings(**fields["settings"]).checked()


def _entry(fields: dict[str, Any]) -> Entry:
    keys = b64decode(fields["keys"], validate=True)
    if len(keys) % KEY_BYTES:
        raise ValueError
    return Entry(bytes.fromhex(fields["identity"]), LABELS.index(fields["label"]), keys)
