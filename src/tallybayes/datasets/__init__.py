"""Users' files, as the inputs and labels that a model takes."""
