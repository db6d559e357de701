"""The games, behind one protocol. Private."""
