"""SpamAssassin's spamd protocol, in front of the spam filter."""
