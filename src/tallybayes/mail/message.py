"""What a message says: its headers, its texts, and notes on its structure."""

import re

from tallybayes.core.limits import (
    MAX_BODY_CHARACTERS,
    MAX_HEADER_CHARACTERS,
    MAX_HEADERS,
    MAX_HTML_CHARACTERS,
    MAX_MESSAGE_BYTES,
    MAX_NESTED_BYTES,
    MAX_PARTS,
)
from tallybayes.mail import charsets, raw
from tallybayes.mail.mime import LINE_ENDS, MESSAGE, Headers, Part, by_lower_name, few_encoded_words

_MIME_LINES = re.compile(rb"\n(?:\r?\n)?(?:--|Content-).*+")
_MOST_BYTES_PER_CHARACTER = 4
_HARMLESS_BYTES = 20_000  # shorter headers are parsed whole, and stored identities depend on that
_MOST_REDECODED = 100  # since each may need its charset detected


class Message:
    """A message, however broken, as far as it lies within the limits."""

    def __init__(self, data: bytes) -> None:
        self.texts: list[str] = []
        self.tags: list[str] = []  # of its HTML
        self.filenames: list[str] = []
        self.structure: list[str] = []  # types, charsets, encodings, and what is broken
        self._charset = ""  # the first one named, which raw headers are likely to be in too
        self._text_room, self._html_room = MAX_BODY_CHARACTERS, MAX_HTML_CHARACTERS
        self._part_room, self._byte_room = MAX_PARTS, MAX_NESTED_BYTES
        self._headers_to_redecode = _MOST_REDECODED
        head, body = raw.split(data if b"\n" in data else data.replace(b"\r", b"\n"))
        if not body.startswith(LINE_ENDS):
            self.structure.append("broken:headers" if head and body else "bare")
        root = Part(_within_limits(head), body[:MAX_MESSAGE_BYTES])
        self._body, self._written, self.headers = body, root.written, root.headers
        try:
            self._read(root)
            if not head.isascii():
                for values in root.written.values():
                    values[:] = map(self._redecode, values)
                self.headers = by_lower_name(root.written)
        except (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError):
            # What trips a parser must not stop a run, or keep a message from being delivered.
            self.structure.append("broken:unreadable")
            self.texts = self.texts or [body[:MAX_BODY_CHARACTERS].decode("latin-1")]

    @property
    def identifying_headers(self) -> Headers:
        """Of a name in several spellings, only the last. Stored digests depend on that."""
        if len(self.headers) == len(self._written):
            return self.headers
        return {name.lower(): values for name, values in self._written.items()}

    @property
    def identity(self) -> bytes:
        return raw.identity(self.identifying_headers, self._body)

    @property
    def message_id(self) -> str | None:
        return self.headers.get("message-id", [""])[0].strip()[:MAX_HEADER_CHARACTERS] or None

    def _read(self, part: Part) -> None:
        kind = part.kind
        self._charset = self._charset or part.charset
        self.structure += [kind, f"charset={part.charset}", f"{kind};{part.encoding}"]
        if part.filename:
            self.filenames.append(self._redecode(part.filename))
        if kind.startswith("text/") or "/" not in kind:
            self._add_text(part.content(), kind, part.charset)
        elif kind.startswith(("multipart/", MESSAGE)) and not self._read_children(part):
            self.structure.append("broken:multipart")
            self._add_text(_MIME_LINES.sub(b"", part.body), kind, part.charset)
        self.structure += part.faults

    def _read_children(self, part: Part) -> int:
        """Return how many were read. The limit on parts is also one on this recursion."""
        count = 0
        for child in part.children():
            self._byte_room -= len(child.body)
            if not self._part_room or self._byte_room < 0:
                break
            count, self._part_room = count + 1, self._part_room - 1
            if part.kind == MESSAGE:
                for subject in child.headers.get("subject", [])[:1]:
                    self._keep(subject[:MAX_HEADER_CHARACTERS])
            self._read(child)
        return count

    def _add_text(self, data: bytes, kind: str, charset: str) -> None:
        if not self._text_room:
            return
        if kind == "text/html":
            from tallybayes.mail.markup import split_html

            html = _start_of(data, charset, self._html_room)
            self._html_room -= len(html)
            text, tags = split_html(html)
            self.tags += tags
        else:
            text = _start_of(data, charset, self._text_room)
        self._keep(text)

    def _keep(self, text: str) -> None:
        self.texts.append(text := text[: self._text_room])
        self._text_room -= len(text)

    def _redecode(self, value: str) -> str:
        """The parser reads raw 8-bit headers as Latin-1, which gives their bytes back."""
        value = value[:MAX_HEADER_CHARACTERS]
        if value.isascii() or max(value) > "\xff" or not self._headers_to_redecode:
            return value
        self._headers_to_redecode -= 1
        return charsets.decode(value.encode("latin-1"), self._charset)


def _start_of(data: bytes, charset: str, characters: int) -> str:
    return charsets.decode(data[: characters * _MOST_BYTES_PER_CHARACTER], charset)[:characters]


def _within_limits(head: bytes) -> bytes:
    if len(head) > MAX_MESSAGE_BYTES // 4:
        lines = head.split(b"\n", 10 * MAX_HEADERS)[:-1]
        head = b"".join(line[:MAX_HEADER_CHARACTERS] + b"\n" for line in lines)
    return head if len(head) < _HARMLESS_BYTES else few_encoded_words(head)
