"""The work behind each command. Private."""
