"""Which parts of a message are evidence, and how each is to be tokenised."""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, groupby
from operator import itemgetter
from typing import NamedTuple

from tallybayes.core.kernels import Buffer
from tallybayes.core.limits import MAX_BODY_CHARACTERS, MAX_HEADER_CHARACTERS, MAX_HEADERS
from tallybayes.mail.message import Message
from tallybayes.tokens.keys import EMPTY_HASH, HEAD_BITS, token_key, with_letter

# Ways to read a field, as flags.
PAIRS = 1  # neighbouring tokens too
MARKS = 2  # pairs with the start and the end too
NO_PUNCTUATION = 4
KEEP_CASE = 8
WHOLE_WORDS = 16  # split at white space only


class Space(NamedTuple):
    """A namespace: the same word is another feature in each."""

    name: str
    key: int  # with the flags in its low bits, which `chain` ignores


Field = tuple[Space, str]


class Bundle(NamedTuple):
    """The fields of consecutive messages, flat, for a kernel or for another process."""

    texts: list[str]
    spaces: Buffer
    firsts: Buffer  # each message's first field, and last the number of fields

    @classmethod
    def of(cls, messages: Sequence[Sequence[Field]]) -> "Bundle":
        return cls(
            [text for fields in messages for _, text in fields],
            array("Q", [space.key for fields in messages for space, _ in fields]),
            array("q", accumulate(map(len, messages), initial=0)),
        )


def _space(name: str, flags: int) -> Space:
    state = EMPTY_HASH
    for character in name:
        state = with_letter(state, ord(character))
    return Space(name, token_key(state) & HEAD_BITS | flags)


_BODY = _space("body", PAIRS | KEEP_CASE)
_SUBJECT = _space("subject", PAIRS | MARKS)
_LINK = _space("link", PAIRS | NO_PUNCTUATION)
_HTML = _space("html", WHOLE_WORDS)
_STRUCTURE = _space("mime", WHOLE_WORDS)
_ATTACHMENT = _space("attachment", NO_PUNCTUATION)
_NAMES = _space("headers", PAIRS | WHOLE_WORDS)
_SHAPE = _space("shape", WHOLE_WORDS | KEEP_CASE)
_RECEIVED = _space("received", PAIRS | NO_PUNCTUATION)
# A list says its name in a dozen headers. Together they are one witness.
_LIST = _space("list", NO_PUNCTUATION)

_LIST_HEADERS = re.compile(
    r"list-|x-mailman-|(x-beenthere|mailing-list|errors-to|sender|precedence)$"
)
# These tell when a message came, where it was filed or what a filter thought: not what it is.
_LEFT_OUT = re.compile(
    r".*(spam|junk|bogosity|tallybayes|crm114|mailscanner|amavis|virus|forefront|-scl$|-bcl$)"
    r"|.+-(date|time|timestamp|originalarrivaltime)$|x-(mozilla-|evolution|imap|gm-|gmail-|uid|kmail-)"
    r"|((x-)?(status|keywords|label)|content-length|lines)$"
)
_SHAPED = ("message-id", "from", "to", "reply-to", "date", "content-type", "x-mailer")
_SHAPES = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 \t",
    b"A" * 26 + b"a" * 26 + b"9" * 10 + b"__",
)
_SHAPE_CHARACTERS = 80
_TIME_ZONE = re.compile(r":\d\d +(\S+)")
_URL = re.compile(r"""://([^\s"'<>]{1,200})""")
_ADDRESS_ATTRIBUTE = re.compile(r"""(?:href|src)\s*+=\s*+["']?+([^\s"']*+)""")
_NUMERIC_HOST = re.compile(r"[\d.]+(?:[:/]|$)")
_MOST_LINKS = 200


def fields_of(message: Message) -> list[Field]:
    body = "\n".join(message.texts)[:MAX_BODY_CHARACTERS]
    markup = " ".join(dict.fromkeys(message.tags)).lower()[:MAX_BODY_CHARACTERS]
    links = list(dict.fromkeys(_URL.findall(body) + _URL.findall(markup)))[:_MOST_LINKS]
    structure = message.structure + ["numeric-host"] * any(map(_NUMERIC_HOST.match, links))
    fields = [(_BODY, body), (_STRUCTURE, " ".join(structure)), *_header_fields(message)]
    if markup:
        fields.append((_HTML, _ADDRESS_ATTRIBUTE.sub("", markup).replace('"', "").replace("'", "")))
    fields += [(_LINK, link) for link in links]
    fields += [(_ATTACHMENT, name) for name in message.filenames]
    return fields


def _header_fields(message: Message) -> list[Field]:
    fields, names, headers = [], [], message.headers
    for name, values in headers.items():
        if space := _space_of_header(name):
            if space is not _LIST:
                names.append(name)
            for value in values:
                if space is _RECEIVED:
                    value = value.rpartition(";")[0] or value  # a date follows
                elif name == "date":
                    value = " ".join(_TIME_ZONE.findall(value))
                fields.append((space, value[:MAX_HEADER_CHARACTERS]))
    shapes = [
        _shape(
            name, headers[name][0][:_SHAPE_CHARACTERS].encode("ascii", "replace").translate(_SHAPES)
        )
        for name in _SHAPED
        if name in headers
    ]
    return [
        *fields[:MAX_HEADERS],
        (_NAMES, " ".join(names)[:MAX_BODY_CHARACTERS]),
        (_SHAPE, " ".join(shapes)),
    ]


@lru_cache(4096)
def _space_of_header(name: str) -> Space | None:
    name = name[:_SHAPE_CHARACTERS]
    if _LEFT_OUT.match(name):
        return None
    if _LIST_HEADERS.match(name):
        return _LIST
    special = {"subject": _SUBJECT, "received": _RECEIVED, "x-received": _RECEIVED}
    return special.get(name) or _space(name + ":", PAIRS | NO_PUNCTUATION)


@lru_cache(4096)
def _shape(name: str, kinds: bytes) -> str:
    """Programs give themselves away by the form of a value: ``<9.9.Aa@a.a>``."""
    return f"{name}:" + bytes(map(itemgetter(0), groupby(kinds))).decode()
