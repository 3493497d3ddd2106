"""The 64-bit keys that stand for features. Model files store them, so they never change."""

from typing import Any

from tallybayes.core.kernels import helper, u64

# Arbitrary constants with the top bit set, so that Numba takes them as unsigned.
EMPTY_HASH = 0xCBF2_9CE4_8422_2325
START = 0xA3B1_95C7_2D4E_6F81  # stands before a text's first token
END = 0xD6E8_FEB8_6659_FD93  # stands after its last
_STEM = 0x8C5F_2E71_B94D_A036
_LETTER_FACTOR = 0x9FB2_1C65_1E98_DF25
_MIX_FACTOR = 0xBF58_476D_1CE4_E5B9
_CHAIN_FACTOR = 0xE703_7ED1_A0B4_28DB

# A sequence's key keeps these bits of its last token's key, and the rest of its head's.
TAIL_BITS = 0xFFFF
HEAD_BITS = 0xFFFF_FFFF_FFFF_0000


@helper
def with_letter(state: int, code: int) -> int:
    """The hash of a token that has grown by one letter."""
    return u64(u64(state ^ code) * _LETTER_FACTOR)


@helper
def token_key(state: int) -> int:
    """Spread a hash over all 64 bits."""
    state = u64((state ^ state >> 32) * _MIX_FACTOR)
    return state ^ state >> 29


@helper
def stem_key(state: int) -> int:
    return token_key(state ^ _STEM)


@helper
def chain(head: Any, token: Any) -> Any:
    """The key of a token or sequence followed by one more token."""
    return u64((head & HEAD_BITS) * _CHAIN_FACTOR + token)


def unchain(key: Any, token: Any) -> Any:
    """The `HEAD_BITS` of the head, if ``key`` ends in ``token``. Takes arrays too.

    This is why a model needs the spelling of its tokens only, and not of their sequences.
    """
    return u64((key - token) * pow(_CHAIN_FACTOR, -1, 1 << 64))
