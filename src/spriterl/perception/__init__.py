"""From pictures to objects, the player and tiles. Private."""
