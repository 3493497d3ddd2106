"""Sizes past which input is refused. The manual's page on limits lists them."""

# A class is stored in 16 bits.
MAX_CLASSES = 65_535
# Tokenising takes up to 60 bytes of working memory for each byte of the longest text.
MAX_TEXT_BYTES = 64 << 20
# The sum of all sample weights, which keeps every 64-bit total from overflowing.
MAX_DOCUMENTS = 30_000_000_000
# One row of a file must be held whole. An unclosed quote meets this limit too.
MAX_ROW_BYTES = 128 << 20
# The refinement holds its texts, and four bytes for each of their features, in memory.
MAX_REFINED_CHARACTERS = 2 << 30
