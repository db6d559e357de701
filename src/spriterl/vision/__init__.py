"""From frames to objects. Private."""
