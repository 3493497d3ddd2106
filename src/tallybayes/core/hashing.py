"""Telling texts apart by a number."""

from zlib import crc32


def hash_text(text: str) -> int:
    """Unlike Python's own hash, it is the same in every process."""
    return len(text) << 32 | crc32(text.encode(errors="replace"))
