"""The parser model and its registered names."""
