"""The layers that the parser is made of."""
