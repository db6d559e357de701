"""A game's score, read from its picture."""
