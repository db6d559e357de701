"""Pictures and published scores. Private."""
