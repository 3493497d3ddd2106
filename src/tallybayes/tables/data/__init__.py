"""Users' tables, whatever holds them, as columns of cells."""
