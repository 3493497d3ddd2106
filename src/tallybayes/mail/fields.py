"""Which parts of a message are evidence, and how each is to be tokenised."""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tallybayes.core.kernels import Buffer
from tallybayes.core.limits import MAX_BODY_CHARACTERS
from tallybayes.mail.message import Message
from tallybayes.mail.mime import Headers
from tallybayes.tokens.keys import EMPTY_HASH, HEAD_BITS, token_key, with_letter

# Ways to read a field, as flags.
PAIRS = 1  # neighbouring tokens too
MARKS = 2  # pairs with the start and the end too
NO_PUNCTUATION = 4
KEEP_CASE = 8
WHOLE_WORDS = 16  # split at white space only
SHORT = 32  # only as far as the limit on a header


class Fields(NamedTuple):
    """The texts of one message, each in a space: the same word is another feature in each.

    A space is a key with flags in its low bits, which `chain` ignores.
    """

    texts: list[str]
    spaces: list[int]
    names: list[str]  # of the spaces, for people


class Bundle(NamedTuple):
    """The fields of consecutive messages, flat, for a kernel or for another process."""

    texts: list[str]
    spaces: Buffer
    firsts: Buffer  # each message's first field, and last the number of fields

    @classmethod
    def of(cls, messages: Sequence[Fields]) -> "Bundle":
        texts, spaces, firsts = list[str](), array("Q"), array("q", [0])
        for fields in messages:
            texts += fields.texts
            spaces.fromlist(fields.spaces)
            firsts.append(len(texts))
        return cls(texts, spaces, firsts)


def _space(name: str, flags: int) -> int:
    state = EMPTY_HASH
    for character in name:
        state = with_letter(state, ord(character))
    return token_key(state) & HEAD_BITS | flags


# What every message has, in the order in which `fields_of` gives their texts.
_COMMON = {
    name: _space(name, flags)
    for name, flags in {
        "body": PAIRS | KEEP_CASE,
        "link": PAIRS | NO_PUNCTUATION,
        "html": WHOLE_WORDS,
        "mime": WHOLE_WORDS,
        "attachment": NO_PUNCTUATION,
        "received": PAIRS | NO_PUNCTUATION,
        "time zone": WHOLE_WORDS,
        "shape": WHOLE_WORDS | KEEP_CASE,
        "headers": PAIRS | WHOLE_WORDS,
    }.items()
}
_SUBJECT = _space("subject", PAIRS | MARKS | SHORT)
# A list says its name in a dozen headers. Together they are one witness.
_LIST = _space("list", NO_PUNCTUATION | SHORT)

_LIST_HEADERS = re.compile(
    r"list-|x-mailman-|(x-beenthere|mailing-list|errors-to|sender|precedence)$"
)
# These tell when a message came, where it was filed or what a filter thought: not what it is.
_LEFT_OUT = re.compile(
    r".*(spam|junk|bogosity|tallybayes|crm114|mailscanner|amavis|virus|forefront|-scl$|-bcl$)"
    r"|.+-(date|time|timestamp|originalarrivaltime)$|x-(mozilla-|evolution|imap|gm-|gmail-|uid|kmail-)"
    r"|((x-)?(status|keywords|label)|content-length|lines|x-received)$"
)
_DATED = ("received", "date")
_LONGEST_NAME = 80
_SHAPED = ("message-id", "from", "to", "reply-to", "date", "content-type", "x-mailer")
_SHAPES = bytes.maketrans(
    b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 \t",
    b"A" * 26 + b"a" * 26 + b"9" * 10 + b"__",
)
_SHAPE_CHARACTERS = 80
_RUN = re.compile(rb"(.)\1*+", re.DOTALL)
_TIME_ZONE = re.compile(r":\d\d +(\S+)")
_URL = re.compile(r"""://([^\s"'<>]{1,200})""")
_ADDRESS_ATTRIBUTE = re.compile(r"""(?:href|src)\s*+=\s*+["']?+[^\s"']*+""")
_NUMERIC_HOST = re.compile(r" [\d.]+(?:[:/ ]|$)")


def fields_of(message: Message) -> Fields:
    headers, body = message.headers, "\n".join(message.texts)
    links, markup = _URL.findall(body), ""
    if message.tags:
        markup = " ".join(dict.fromkeys(message.tags))[:MAX_BODY_CHARACTERS].lower()
        links += _URL.findall(markup)
        markup = _ADDRESS_ATTRIBUTE.sub("", markup).replace('"', "").replace("'", "")
    addresses = " ".join(["", *links])
    texts, spaces, names, order = [], [], [], []
    for name, values in headers.items():
        space, has_place = _treatment(name)
        if space:
            texts.append(" ".join(values))
            spaces.append(space)
            names.append(name)
        if has_place:
            order.append(name)
    undated_hops = [hop.rpartition(";")[0] or hop for hop in headers.get("received", ())]
    common = [
        body,
        addresses,
        markup,
        " ".join(message.structure) + " numeric-host" * bool(_NUMERIC_HOST.search(addresses)),
        " ".join(message.filenames),
        " ".join(undated_hops),
        " ".join(_TIME_ZONE.findall(headers.get("date", [""])[0])),
        _shapes(headers),
        " ".join(order),
    ]
    return Fields(common + texts, [*_COMMON.values(), *spaces], [*_COMMON, *names])


@lru_cache(4096)
def _treatment(name: str) -> tuple[int | None, bool]:
    """A header's own space if it has one, and whether its place among the headers counts."""
    if len(name) > _LONGEST_NAME or _LEFT_OUT.match(name):
        return None, False
    if _LIST_HEADERS.match(name):
        return _LIST, False
    if name in _DATED:
        return None, True
    if name == "subject":
        return _SUBJECT, True
    return _space(f"{name}:", PAIRS | NO_PUNCTUATION | SHORT), True


def _shapes(headers: Headers) -> str:
    """Programs give themselves away by the form of a value: ``message-id:<9.9.Aa@a.a>``."""
    shapes = []
    for name in _SHAPED:
        if name in headers:
            value = headers[name][0][:_SHAPE_CHARACTERS].rstrip()
            shapes.append(_shape(name, value.encode("ascii", "replace").translate(_SHAPES)))
    return " ".join(shapes)


@lru_cache(4096)
def _shape(name: str, kinds: bytes) -> str:
    return f"{name}:{b''.join(_RUN.findall(kinds)).decode()}"
