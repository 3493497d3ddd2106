"""What each character is, and what it is read as.

Kernels fold text through a table with an entry for each code point. An entry is worked out
from `unicodedata` when its character is first met, since all of them would take a second.
"""

import mmap
import re
import sys
import unicodedata
from collections.abc import Iterable

# An entry is the folded code point with these flags. Zero means not worked out yet.
CODE = (1 << 21) - 1
VISIBLE = 1 << 21  # anything but white space
WORD = 1 << 22  # joins its like into one token
UNSPACED = 1 << 23  # a letter of a script that puts no spaces between words
APOSTROPHE = 1 << 24
IRREGULAR = 1 << 25  # folding one for one is not enough: the text needs `normalise`
KNOWN = 1 << 26
CAPITAL = 1 << 27  # folding changed its case

_UNSPACED_BLOCKS = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # 々 〆 〇
    (0x3040, 0x3098),  # hiragana
    (0x309D, 0x30FF),  # katakana
    (0x31F0, 0x31FF),
    (0x3400, 0x4DBF),  # Han
    (0x4E00, 0x9FFF),
    (0xF900, 0xFAFF),
    (0x1AFF0, 0x1B16F),  # historic kana
    (0x20000, 0x3FFFF),  # rare Han
)
_SAME_AS = {
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{GREEK SMALL LETTER FINAL SIGMA}": "\N{GREEK SMALL LETTER SIGMA}",
    "\N{ZERO WIDTH SPACE}": " ",
}
# Soft hyphens, joiners, direction marks and variation selectors: a reader sees none of them.
_UNSEEN = re.compile("[\u00ad\u200c-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
# Ordering the marks on one letter takes quadratic time, so a higher pile of them is cut short.
_MOST_MARKS = 200
_MAY_BE_PILE = re.compile(rf"[^\0-\u02ff\u3400-\u9fff]{{{_MOST_MARKS},}}")
_JAMO_VOWELS_AND_FINALS = range(0x1160, 0x1200)

# Pages of an anonymous map cost nothing until they are written.
TABLE = memoryview(mmap.mmap(-1, 4 * (sys.maxunicode + 1), access=mmap.ACCESS_COPY)).cast("I")


def normalise(text: str) -> str:
    """NFKC, without the characters that a reader cannot see."""
    text = _UNSEEN.sub("", text)
    if len(text) > _MOST_MARKS:
        text = _MAY_BE_PILE.sub(_without_piles, text)
    # In two steps, composition is skipped where nothing composes: several times faster on Chinese.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text))


def _without_piles(run: re.Match[str]) -> str:
    kept, height = [], 0
    for character in run[0]:
        height = height + 1 if attaches(unicodedata.normalize("NFKD", character)[0]) else 0
        if height <= _MOST_MARKS:
            kept.append(character)
    return "".join(kept)


def learn(characters: Iterable[str]) -> None:
    """Give these characters their entries."""
    for character in set(characters):
        if not TABLE[ord(character)]:
            TABLE[ord(character)] = _entry(character)


def entry_of(character: str) -> int:
    learn(character)
    return TABLE[ord(character)]


def attaches(character: str) -> bool:
    """Whether a normalised character can merge with the one before it."""
    return unicodedata.category(character)[0] == "M" or ord(character) in _JAMO_VOWELS_AND_FINALS


def _entry(character: str) -> int:
    normal = normalise(character)
    is_irregular = len(normal) != 1 or attaches(normal)
    folded = (normal or " ").lower()[0]
    folded = _SAME_AS.get(folded, folded)
    is_capital = normal != normal.lower()
    return KNOWN | IRREGULAR * is_irregular | CAPITAL * is_capital | _kind(folded) | ord(folded)


def _kind(character: str) -> int:
    if character.isspace():
        return 0
    if character == "'":
        return VISIBLE | APOSTROPHE
    code, category = ord(character), unicodedata.category(character)
    # Han that is newer than this Python's Unicode tables is unassigned (Cn), and still Han.
    may_be_letter = category[0] in "LM" or category in ("Nl", "Cn")
    if may_be_letter and any(first <= code <= last for first, last in _UNSPACED_BLOCKS):
        return VISIBLE | UNSPACED
    return VISIBLE | WORD * (category[0] in "LMN" or character == "_")


learn(map(chr, range(128)))
