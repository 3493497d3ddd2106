"""A message's bytes: where its headers are, what identifies it, and stamping a verdict on it."""

import re
from collections.abc import Mapping, Sequence
from typing import cast

VERDICT_HEADER = "X-Tallybayes"
# Where the spamd server also gives its verdict, as the name of a test: TALLYBAYES_SPAM.
STATUS_HEADER, TEST_PREFIX = "X-Spam-Status", "TALLYBAYES_"

# The line that an mbox or a delivery agent puts before the headers.
_ENVELOPE = rb"(?:\xef\xbb\xbf)?+(?:From (?![ \t]*:).*+\n)?+"
_STRAY_CONTINUATIONS = rb"(?:[ \t].*+\n)*+"
_HEADERS = rb"(?:[!-9;-~]++[ \t]*+:.*+\n?+(?:[ \t].*+\n?+)*+)*+"
_HEAD = re.compile(rb"%s(%s)(%s)" % (_ENVELOPE, _STRAY_CONTINUATIONS, _HEADERS))
_QUOTED_FROM = re.compile(rb"\n>++From ")
# What filters put before a subject, once its white space is gone: [SPAM], ***UNCHECKED***, SPAM:
_SUBJECT_TAGS = re.compile(
    r"^\W*+(?:(?:suspected|possible|probable)?+(?:spam|junk|bulk|ext(?:ernal)?|unchecked)"
    r"[\d.?]*+[\]*}):]\W*+)*+",
    re.IGNORECASE,
)
_IDENTITY_BYTES = 16


def _head_of(raw: bytes) -> re.Match[bytes]:
    return cast("re.Match[bytes]", _HEAD.match(raw))  # all its parts are optional


def start_of_headers(raw: bytes) -> int:
    return _head_of(raw).start(2)


def split(raw: bytes) -> tuple[bytes, bytes]:
    """The headers, and all that follows them. Either may be empty."""
    head = _head_of(raw)
    strays, headers = head.groups()
    return headers, strays + raw[head.end() :]


def identity(headers: Mapping[str, Sequence[str]], body: bytes) -> bytes:
    """A digest of what delivery leaves alone, so that a message is known again afterwards.

    Delivery adds and refolds headers, tags the subject, changes line ends, and quotes "From ".
    """
    import hashlib

    named = [
        "".join(headers.get(name, [""])[0].split())
        for name in ("message-id", "date", "from", "subject")
    ]
    named[-1] = _SUBJECT_TAGS.sub("", named[-1])
    digest = hashlib.sha256("\n".join([*named, ""]).encode(errors="surrogatepass"))
    body = body.replace(b"\r", b"")
    digest.update((_QUOTED_FROM.sub(b"\nFrom ", b"\n" + body) if b">" in body else body).strip())
    return digest.digest()[:_IDENTITY_BYTES]


def with_verdict(raw: bytes, verdict: str | None) -> bytes:
    """Replace any verdict header, which a sender may have forged."""
    return with_headers(raw, {VERDICT_HEADER: verdict} if verdict else {}, VERDICT_HEADER)


def with_headers(raw: bytes, headers: Mapping[str, str], replaced: str) -> bytes:
    """Add headers, and drop those whose names match ``replaced``. All other bytes stay."""
    start = start_of_headers(raw)
    line_end = raw.find(b"\n", start)
    newline = "\r\n" if line_end > 0 and raw[line_end - 1] == ord("\r") else "\n"
    # As far as delivery rules look: to the first blank line, past headers that are malformed.
    blank = re.compile(rb"^\n" if newline == "\n" else rb"^\r?\n", re.MULTILINE).search(raw, start)
    end = blank.start() if blank else len(raw)
    added = "".join(f"{name}: {value}{newline}" for name, value in headers.items())
    old = rb"(?im)^(?:%s)[ \t]*:.*+\n?+(?:[ \t].*+\n)*+" % replaced.encode()
    return b"".join([raw[:start], added.encode(), re.sub(old, b"", raw[start:end]), raw[end:]])
