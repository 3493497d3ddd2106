"""Sizes past which input is refused. The manual's page on limits lists them."""

# A class is stored in 16 bits.
MAX_CLASSES = 65_535
# Tokenising takes some 50 to 150 bytes of working memory for each character of the longest text.
MAX_TEXT_CHARACTERS = 50_000_000
# The sum of all sample weights, which keeps every 64-bit total from overflowing.
MAX_DOCUMENTS = 30_000_000_000
# A line of a file is held whole.
MAX_LINE_CHARACTERS = 100_000_000
# The refinement holds its texts, and four bytes for each of their features, in memory.
MAX_REFINED_CHARACTERS = 2_000_000_000
