"""``tallybayes mail``: the spam filter's commands."""
