"""Parsing a message, however broken, into headers, texts and notes on its structure."""

import binascii
import re
from collections.abc import Iterator
from itertools import islice

from fast_mail_parser import ParseError, PyLazyMimePart, parse_email_tree

from tallybayes.core.limits import (
    MAX_BODY_CHARACTERS,
    MAX_ENCODED_WORDS,
    MAX_HEADER_CHARACTERS,
    MAX_HEADERS,
    MAX_HTML_CHARACTERS,
    MAX_MESSAGE_BYTES,
    MAX_PARTS,
)
from tallybayes.mail import charsets, raw

Headers = dict[str, list[str]]  # by lower-case name, in order of first appearance

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_BASE64_LINES = re.compile(rb"\s*+(?:[A-Za-z0-9+/]{4}\s*+)*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?")
_MIME_LINES = re.compile(rb"\n(?:--|Content-).*+")
_MOST_BYTES_PER_CHARACTER = 4
_HARMLESS_BYTES = 20_000
_MOST_REDECODED = 100  # since each may need its charset detected
_FORWARDED = re.compile(rb"/[Rr][Ff][Cc]822")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_ENCODINGS = re.compile(rb"base64|quoted-printable", re.IGNORECASE)


class Message:
    """What a message says, within the limits."""

    def __init__(self, data: bytes) -> None:
        self.headers: Headers = {}
        self.texts: list[str] = []
        self.tags: list[str] = []  # of its HTML
        self.filenames: list[str] = []
        self.structure: list[str] = []  # types, charsets, encodings, and what is broken
        self._charset = ""  # the first one named, which raw headers are likely to be in too
        self._text_room, self._html_room = MAX_BODY_CHARACTERS, MAX_HTML_CHARACTERS
        head, self._body = raw.split(data if b"\n" in data else data.replace(b"\r", b"\n"))
        self._headers_to_redecode = _MOST_REDECODED
        try:
            self._read_all(*_within_limits(head, self._body))
        except (ArithmeticError, LookupError, RuntimeError, ValueError):
            # What trips a parser must not stop a run, or keep a message from being delivered.
            self.structure.append("broken:unreadable")
            self.texts = self.texts or [self._body[:MAX_BODY_CHARACTERS].decode("latin-1")]

    def _read_all(self, head: bytes, body: bytes) -> None:
        if not body.startswith((b"\n", b"\r\n")):
            self.structure.append("broken:headers" if head and body else "bare")
            body = b"\n" + body
        if root := _parse(_without_encoded_messages(head + body)):
            self.headers = _lowered(root.headers)
            self._read(root, self.headers, body)
            for part in islice(_descendants(root), MAX_PARTS) if root.children else ():
                self._read(part, _lowered(part.headers), b"")
        else:
            # The parts are nested too deeply or cannot be read. The headers alone may be.
            self.headers = _lowered(root.headers) if (root := _parse(head)) else {}
            self.structure.append("broken:structure")
            self._add_text(_MIME_LINES.sub(b"", body).lstrip(), "text/plain", "")
        if not head.isascii():
            for values in self.headers.values():
                values[:] = map(self._redecode, values)

    @property
    def identity(self) -> bytes:
        return raw.identity(self.headers, self._body)

    @property
    def message_id(self) -> str | None:
        return self.headers.get("message-id", [""])[0].strip()[:MAX_HEADER_CHARACTERS] or None

    def _read(self, part: PyLazyMimePart, headers: Headers, body: bytes) -> None:
        """``body`` is the part's bytes as they were sent, where those are at hand."""
        kind = part.content_type.lower()[:MAX_HEADER_CHARACTERS]
        named = _CHARSET.search(headers.get("content-type", [""])[0], 0, MAX_HEADER_CHARACTERS)
        charset = named[1].lower() if named else ""
        encoding = headers.get("content-transfer-encoding", [""])[0].strip().lower()[:20]
        self._charset = self._charset or charset
        self.structure += [kind, f"charset={charset}", f"{kind};{encoding}"]
        if part.filename:
            self.filenames.append(self._redecode(part.filename))
        if part.is_message and part.children:
            self.texts += _lowered(part.children[0].headers).get("subject", [])[:1]
        if kind.startswith("multipart/") and not part.children:
            self.structure.append("broken:multipart")
            self._add_text(body, "text/plain", charset)
        elif kind.startswith("text/") or "/" not in kind:
            try:
                self._add_text(part.content or b"", kind, charset)
            except ParseError:
                # Most often a mailing list has put its footer after the base64.
                self.structure.append("broken:encoding")
                readable = _BASE64_LINES.match(body)
                self._add_text(binascii.a2b_base64(readable[0] if readable else b""), kind, charset)

    def _add_text(self, data: bytes, kind: str, charset: str) -> None:
        if self._text_room <= 0:
            return
        if kind == "text/html":
            from tallybayes.mail.markup import split_html

            html = _start_of(data, charset, self._html_room)
            self._html_room -= len(html)
            text, tags = split_html(html)
            self.tags += tags
        else:
            text = _start_of(data, charset, self._text_room)
        self.texts.append(text[: self._text_room])
        self._text_room -= len(text)

    def _redecode(self, value: str) -> str:
        """The parser reads raw 8-bit headers as Latin-1, which gives their bytes back."""
        value = value[:MAX_HEADER_CHARACTERS]
        if value.isascii() or max(value) > "\xff" or not self._headers_to_redecode:
            return value
        self._headers_to_redecode -= 1
        return charsets.decode(value.encode("latin-1"), self._charset)


def _parse(data: bytes) -> PyLazyMimePart | None:
    try:
        return parse_email_tree(data, mode="lazy")
    except ParseError:
        return None


def _start_of(data: bytes, charset: str, characters: int) -> str:
    return charsets.decode(data[: characters * _MOST_BYTES_PER_CHARACTER], charset)[:characters]


def _within_limits(head: bytes, body: bytes) -> tuple[bytes, bytes]:
    """The headers cannot take all the room, or padding them would hide the body."""
    if len(head) > MAX_MESSAGE_BYTES // 4:
        lines = head.split(b"\n", 10 * MAX_HEADERS)[:-1]
        head = b"".join(line[:MAX_HEADER_CHARACTERS] + b"\n" for line in lines)
    return _few_encoded_words(head), _few_encoded_words(body[:MAX_MESSAGE_BYTES])


def _few_encoded_words(data: bytes) -> bytes:
    if len(data) < _HARMLESS_BYTES or data.count(b"=?") <= MAX_ENCODED_WORDS:
        return data
    *kept, rest = data.split(b"=?", MAX_ENCODED_WORDS)
    return b"=?".join([*kept, rest.replace(b"=?", b"= ?")])


def _without_encoded_messages(data: bytes) -> bytes:
    """The parser would unpack a large forwarded message that is encoded, past all the limits.

    MIME forbids encoding one, so it is made an attachment of another type.
    """
    if len(data) < _HARMLESS_BYTES or not _FORWARDED.search(data):
        return data
    blocks = _BLANK_LINE.split(data)
    if not any(_FORWARDED.search(block) and _ENCODINGS.search(block) for block in blocks):
        return data
    return b"\n\n".join(
        _FORWARDED.sub(b"/encoded", block) if _ENCODINGS.search(block) else block
        for block in blocks
    )


def _lowered(headers: Headers) -> Headers:
    return dict(islice(zip(map(str.lower, headers), headers.values(), strict=True), MAX_HEADERS))


def _descendants(root: PyLazyMimePart) -> Iterator[PyLazyMimePart]:
    pending = root.children[MAX_PARTS::-1]
    while pending:
        yield (part := pending.pop())
        pending += part.children[MAX_PARTS::-1]
