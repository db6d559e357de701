"""The run folder. Private."""
