"""The text model: counting, scoring, calibrating, refining and explaining."""
