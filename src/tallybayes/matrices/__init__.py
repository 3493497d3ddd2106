"""The five classic models, on matrices of numbers."""
