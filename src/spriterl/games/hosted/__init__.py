"""Games that run in a process of their own. Private."""
