"""From frames to tracked objects. Private."""
