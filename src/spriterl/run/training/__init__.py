"""Playing a run's games while its agent learns. Private."""
