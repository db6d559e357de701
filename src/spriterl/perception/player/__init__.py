"""Finding and following the player. Private."""
