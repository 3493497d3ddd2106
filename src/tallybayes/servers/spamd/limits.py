"""What a client may ask of the server. The manual's page on mail servers lists these."""

MAX_HEAD_BYTES = 8_192
# Above the 50 MiB that Exim accepts by default. It holds after decompression too.
MAX_BODY_BYTES = 64_000_000
# Of all the messages in hand. Past it, only small ones are taken.
MAX_HELD_BYTES = 256_000_000
SMALL_BODY_BYTES = 512_000
MAX_CONNECTIONS = 256
# Far fewer, so that those who wait for the store's lock leave room for the others.
MAX_LEARNERS = 32

# For each of: sending a request, working out its answer, and taking the reply.
SECONDS_PER_STEP = 30.0
SECONDS_FOR_LOCK = 20.0
# For a client that has its reply to stop sending.
SECONDS_TO_LINGER = 2.0
