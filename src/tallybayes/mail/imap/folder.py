"""One folder on the server, in batches of bounded size."""

import select
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from imapclient import IMAPClient

from tallybayes.core.limits import MAX_FETCHED_BYTES
from tallybayes.mail.imap.errors import Disrupted
from tallybayes.mail.imap.letters import Letter

# Keeps a command within the 8 KB or so that servers take, and a reply within imaplib's limit.
BATCH = 700


class Folder:
    """Each method opens the folder afresh, and acts only if its UIDs still mean the same."""

    def __init__(self, client: IMAPClient, name: str) -> None:
        self._client, self.name = client, name
        status = client.select_folder(name, readonly=True)
        self.validity: int = status[b"UIDVALIDITY"]
        self.last = self._last_uid(status)

    def _open(self, *, readonly: bool = True) -> dict[bytes, Any]:
        status = self._client.select_folder(self.name, readonly=readonly)
        if status[b"UIDVALIDITY"] != self.validity:
            raise Disrupted(f"the server renumbered {self.name}")
        return status

    def _last_uid(self, status: dict[bytes, Any]) -> int:
        return max(self._client.search("*"), default=0) if status[b"EXISTS"] else 0

    def search(self, after: int) -> Iterator[list[int]]:
        """The UIDs above ``after``, in rising order. What is marked as deleted counts as gone."""
        status = self._open()
        if (last := self._last_uid(status)) <= after:
            return
        # UIDs may have huge gaps, and places shift as mail goes. So places only choose the bounds.
        places = range(BATCH, status[b"EXISTS"], BATCH)
        bounds = [uid for part in _parts(places) for uid in self._client.search(_listed(part))]
        for bound in sorted([*bounds, last]):
            if bound > after:
                yield self._matching(f"{after + 1}:{bound}")
                after = bound

    def present(self, uids: Sequence[int], *criteria: str) -> set[int]:
        return {uid for part in _parts(uids) for uid in self._matching(_listed(part), *criteria)}

    def _matching(self, uids: str, *criteria: str) -> list[int]:
        self._open()
        return sorted(self._client.search(["UID", uids, "UNDELETED", *criteria]))

    def fetch(self, uids: Sequence[int]) -> Iterator[list[Letter]]:
        """Those that are still there, in the order given."""
        for part in _parts(uids):
            self._open()
            sizes = self._client.fetch(part, ["RFC822.SIZE"])
            batch: list[int] = []
            room = MAX_FETCHED_BYTES
            for uid in filter(sizes.__contains__, part):
                size = sizes[uid].get(b"RFC822.SIZE", MAX_FETCHED_BYTES)
                if batch and size > room:
                    yield self._letters(batch)
                    batch, room = [], MAX_FETCHED_BYTES
                batch.append(uid)
                room -= size
            if batch:
                yield self._letters(batch)

    def _letters(self, uids: list[int]) -> list[Letter]:
        self._open()
        wanted = ["FLAGS", "INTERNALDATE", f"BODY.PEEK[]<0.{MAX_FETCHED_BYTES}>"]
        letters = []
        for uid, fields in self._client.fetch(uids, wanted).items():
            if raw := fields.get(b"BODY[]<0>") or fields.get(b"BODY[]"):
                flags = {flag.lower() for flag in fields.get(b"FLAGS", ()) if type(flag) is bytes}
                date = fields.get(b"INTERNALDATE")
                letters.append(Letter(uid, raw, flags, date.timestamp() if date else 0))
        return letters

    @property
    def can_move(self) -> bool:
        return self._client.has_capability("MOVE")

    def move(self, uids: Sequence[int], target: "Folder") -> None:
        for part in self._changing(uids):
            self._client.move(part, target.name)

    def copy(self, uids: Sequence[int], target: "Folder") -> None:
        for part in self._changing(uids):
            self._client.copy(part, target.name)

    def remove(self, uids: Sequence[int]) -> None:
        """Without UIDPLUS they are only marked: any expunge would take the user's mail too."""
        for part in self._changing(uids):
            self._client.add_flags(part, [b"\\Deleted"], silent=True)
            if self._client.has_capability("UIDPLUS"):
                self._client.uid_expunge(part)

    def _changing(self, uids: Sequence[int]) -> Iterator[Sequence[int]]:
        for part in _parts(uids):
            self._open(readonly=False)
            yield part

    def await_news(self, seconds: float) -> bool:
        """Wait for a change, for at most so long. False if the server cannot tell of one."""
        if not self._client.has_capability("IDLE"):
            return False
        if self._last_uid(self._open()) <= self.last:
            self._client.idle()
            # Not `idle_check`, which loses the start of a line that arrives in pieces.
            select.select([self._client.socket()], [], [], seconds)
            self._client.idle_done()
        return True


def _parts(numbers: Sequence[int]) -> Iterator[Sequence[int]]:
    return (numbers[start : start + BATCH] for start in range(0, len(numbers), BATCH))


def _listed(numbers: Iterable[int]) -> str:
    return ",".join(map(str, numbers))
