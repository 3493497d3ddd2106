"""One self-contained page on how good a model is. `page` puts the sections together."""
