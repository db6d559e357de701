"""Console games, played in stable-retro's emulators."""
