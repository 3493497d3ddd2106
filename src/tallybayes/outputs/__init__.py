"""Predictions, in the formats that commands, servers and workers write."""
