"""From feature ids to action values. Private."""
