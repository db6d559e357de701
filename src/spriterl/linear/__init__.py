"""From frames or objects to features. Private."""
