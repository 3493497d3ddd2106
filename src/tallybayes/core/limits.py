"""Sizes past which input is refused. The manual's page on limits leads to them all."""

# A class is stored in 16 bits.
MAX_CLASSES = 65_535
# Tokenising takes up to about 200 bytes of memory for each character of the longest text.
MAX_TEXT_CHARACTERS = 50_000_000
# The sum of all sample weights, which keeps every 64-bit total from overflowing.
MAX_DOCUMENTS = 30_000_000_000
# A line of a file is held whole.
MAX_LINE_BYTES = 100_000_000
# A compressed file may give so many bytes. Gzip may give more, up to so many times its size.
MAX_EXPANDED_BYTES = 1_000_000_000
MAX_EXPANSION = 250
# A sheet is held in memory, at 32 bytes for every cell up to its furthest.
MAX_SHEET_CELLS = 50_000_000
# The refinement holds its texts, and four bytes for each of their features, in memory.
MAX_REFINED_CHARACTERS = 2_000_000_000
# Not a limit but a budget: past it the rarest features are dropped, unless max_features raises it.
FEATURE_BUDGET = 30_000_000
# The longest run of words in a textbook model. Each length adds a feature for every word.
MAX_NGRAMS = 8

# Counts of a table's rows are multiples of 2 ** -20 in a double, and stay exact up to here.
MAX_TABLE_ROWS = 8_000_000_000
MAX_COLUMNS = 20_000
# The categories of one column times the classes. Each takes 8 bytes.
MAX_CATEGORY_CELLS = 250_000_000
# Not a limit but a budget: a model chooses fewer parents to stay within it. Each takes 12 bytes.
MAX_PAIR_CELLS = 16_000_000

# One HTTP request: its headers, its body, its rows, and its rows times classes and columns.
MAX_HEAD_BYTES = 65_536
MAX_REQUEST_BYTES = 16_000_000
MAX_REQUEST_ROWS = 100_000
MAX_REQUEST_CELLS = 5_000_000
MAX_EXPLAINED_ROWS = 100
# All bodies and unread answers at once. Past it, only small ones are taken.
MAX_HELD_BYTES = 64_000_000
SMALL_HTTP_BYTES = 65_536
MAX_HTTP_CONNECTIONS = 1_000
# Large requests that are worked on at once, since each takes many times its size. Others wait.
MAX_LARGE_REQUESTS = 2

MAX_SPAMD_HEAD_BYTES = 8_192
# Above the 50 MiB that Exim accepts by default. It holds after decompression too.
MAX_SPAMD_BODY_BYTES = 64_000_000
# Of all the messages in hand. Past it, only small ones are taken.
MAX_SPAMD_HELD_BYTES = 256_000_000
SMALL_SPAMD_BYTES = 512_000
MAX_SPAMD_CONNECTIONS = 256
# Far fewer, so that those who wait for the store's lock leave room for the others.
MAX_SPAMD_LEARNERS = 32
# For each of: sending a request, working out its answer, and taking the reply.
SPAMD_SECONDS_PER_STEP = 30.0
SPAMD_SECONDS_FOR_LOCK = 20.0
# For a client that has its reply to stop sending.
SPAMD_SECONDS_TO_LINGER = 2.0

# No message is refused. It is classified on what lies within these limits.
MAX_MESSAGE_BYTES = 4_000_000
MAX_PARTS = 200
MAX_NESTED_BYTES = 10 * MAX_MESSAGE_BYTES  # a byte counts once for each part that it lies in
MAX_HEADERS = 300
MAX_HEADER_CHARACTERS = 1_000
# The MIME parser takes quadratic time on encoded words that never end, as does the HTML parser
# on tags that never close.
MAX_ENCODED_WORDS = 1_000
MAX_HTML_CHARACTERS = 200_000
MAX_HTML_TAGS = 5_000
MAX_BODY_CHARACTERS = 30_000
MAX_FIELD_TOKENS = 3_000
# Of one message over IMAP, and of a batch. The store knows a message by all of its body, so this
# is more than is classified.
MAX_FETCHED_BYTES = 16_000_000
