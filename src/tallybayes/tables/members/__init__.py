"""The members of a table model. Each counts rows its own way, and scores them as terms."""
