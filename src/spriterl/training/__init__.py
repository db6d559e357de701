"""The one interaction loop. Private."""
