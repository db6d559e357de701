"""Perception turns pictures into objects, the player and tiles. This package is private."""
