"""Models of tables: numbers, categories, dates and text, with gaps."""
