"""Battle City: our own version of the game on which AOD-RL was first shown."""
