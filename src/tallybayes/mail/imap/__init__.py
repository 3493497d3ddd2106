"""Filtering a mailbox over IMAP. Start at `sorting`."""
