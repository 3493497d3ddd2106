"""The parts of a message, however broken.

The parser is given one block of headers at a time. Given a whole message, it drops text that a
mail program would show, fails on all the parts for the fault of one, and recurses without limit.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import islice

from fast_mail_parser import ParseError, parse_email_tree

from tallybayes.core.limits import (
    MAX_ENCODED_WORDS,
    MAX_HEADER_CHARACTERS,
    MAX_HEADERS,
    MAX_PARTS,
)
from tallybayes.mail import raw

Headers = dict[str, list[str]]  # by lower-case name, in order of first appearance

PLAIN, MESSAGE = "text/plain", "message/rfc822"
LINE_ENDS = (b"\n", b"\r\n")

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_BOUNDARY = re.compile(r"""\bboundary\s*+=\s*+(?:"([^"]++)|([^\s;"]++))""", re.IGNORECASE)
_LIKELY_BOUNDARY = re.compile(rb"\n--(.{1,200}+)\n(?i:content-)")
_END_OF_BOUNDARY = re.compile(rb"(--)(?!\S)|[ \t\r].*+\n?|\n|\Z")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_CONTENT_HEADER = re.compile(
    rb"^content-[\w-]++:.*+\n(?:[ \t].*+\n)*+", re.IGNORECASE | re.MULTILINE
)
_SPACED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
# A rule or a line of words, as a mailing list puts after the base64.
_FOOTER = re.compile(rb"\n(?:[-_]|\S++ \S)|\Z")
_BASE64_LINE = re.compile(rb"^[A-Za-z0-9+/=]{4,}+\r?$", re.MULTILINE)
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/=]++")
_UNTIL_PADDING = re.compile(rb"(?:[^=]{4})*+[^=]{2,3}|(?:[^=]{4})++")
_MOST_RUNS = 1_000  # of base64, each with padding of its own


class Part:
    """A message or a part of one. ``body`` starts with the blank line, if there is one."""

    def __init__(self, head: bytes, body: bytes, usual_kind: str = PLAIN) -> None:
        self.body = body
        self.faults: list[str] = []
        try:
            parsed = parse_email_tree(head + b"\n", mode="lazy")
        except ParseError:
            parsed = parse_email_tree(b"\n", mode="lazy")
            self.faults.append("broken:structure")
        self.written: Headers = parsed.headers  # by name as it is written
        self.headers = headers = by_lower_name(self.written)
        if len(self.written) > MAX_HEADERS:
            self.written = dict(islice(self.written.items(), MAX_HEADERS))
            self.headers = by_lower_name(self.written)
        self.filename = parsed.filename
        self.kind, self.charset, self._type = usual_kind, "", ""
        if types := headers.get("content-type"):
            self._type = types[0]
            self.kind = parsed.content_type.lower()[:MAX_HEADER_CHARACTERS]
            named = _CHARSET.search(self._type, 0, MAX_HEADER_CHARACTERS)
            self.charset = named[1].lower() if named else ""
        encodings = headers.get("content-transfer-encoding")
        self.encoding = encodings[0].strip().lower()[:20] if encodings else ""

    def content(self) -> bytes:
        """The body without its transfer encoding."""
        if self.encoding.startswith("quoted-printable"):
            return binascii.a2b_qp(_SPACED_SOFT_BREAK.sub(b"=", _after_blank_line(self.body)))
        if not self.encoding.startswith("base64"):
            return _after_blank_line(self.body)
        try:
            return binascii.a2b_base64(self.body.translate(None, b" \t\r\n"), strict_mode=True)
        except binascii.Error:
            self.faults.append("broken:encoding")
            return _salvaged(self.body)

    def children(self) -> Iterator["Part"]:
        """The message that it forwards, or its own parts."""
        if self.kind == MESSAGE:
            yield _part_of(self.content(), PLAIN)
        elif self.kind.startswith("multipart/"):
            usual_kind = MESSAGE if self.kind == "multipart/digest" else PLAIN
            body = self.body if self.body.startswith(LINE_ENDS) else b"\n" + self.body
            named = _BOUNDARY.search(self._type)
            pieces = _between(body, (named[1] or named[2]).encode()) if named else []
            # Mail programs differ on how a boundary may be spelled, and the body shows it anyway.
            if not pieces and (likely := _LIKELY_BOUNDARY.search(body)):
                self.faults.append("broken:boundary")
                pieces = _between(body, likely[1].rstrip())
            for piece in pieces:
                yield _part_of(body[piece], usual_kind)


def by_lower_name(written: Headers) -> Headers:
    headers = dict(zip(map(str.lower, written), written.values(), strict=True))
    if len(headers) < len(written):  # a second "subject" must not hide the "Subject"
        headers = {name: [] for name in headers}
        for name, values in written.items():
            headers[name.lower()] += values
    return headers


def few_encoded_words(head: bytes) -> bytes:
    if head.count(b"=?") <= MAX_ENCODED_WORDS:
        return head
    *kept, rest = head.split(b"=?", MAX_ENCODED_WORDS)
    return b"=?".join([*kept, rest.replace(b"=?", b"= ?")])


def _part_of(data: bytes, usual_kind: str) -> Part:
    head, body = raw.split(data)
    # Mail programs pass over a stray line among a part's headers.
    if not body.startswith(LINE_ENDS) and (blank := _BLANK_LINE.search(data)):
        end = blank.start() + 1
        if described := _CONTENT_HEADER.findall(data, len(head), end):
            head, body = b"".join([head, *described]), data[end:]
    return Part(few_encoded_words(head), body, usual_kind)


def _after_blank_line(body: bytes) -> bytes:
    return body[2:] if body.startswith(b"\r\n") else body.removeprefix(b"\n")


def _between(body: bytes, boundary: bytes) -> list[slice]:
    delimiter, pieces = b"\n--" + boundary, []
    start = searched = 0
    for _ in range(MAX_PARTS + 1):
        if (found := body.find(delimiter, searched)) < 0:
            break
        searched = found + len(delimiter)
        if end := _END_OF_BOUNDARY.match(body, searched):  # or else an inner one starts like it
            if start:
                pieces.append(slice(start, found))
            if end[1]:
                return pieces
            start = end.end()
    return [*pieces, slice(start, None)] if start else pieces


def _salvaged(body: bytes) -> bytes:
    """Base64 with junk in it, too little or too much padding, or plain text after it."""
    end = next(_FOOTER.finditer(body, len(b"\r\n"))).start()
    encoded = b"".join([body[:end], *_BASE64_LINE.findall(body, end)])
    runs = _UNTIL_PADDING.finditer(_NOT_BASE64.sub(b"", encoded))
    decoded = (binascii.a2b_base64(run[0] + b"==") for run in islice(runs, _MOST_RUNS))
    return b"".join([*decoded, _BASE64_LINE.sub(b"", body[end:])])
