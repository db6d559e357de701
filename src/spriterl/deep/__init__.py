"""From features to action values. Private."""
