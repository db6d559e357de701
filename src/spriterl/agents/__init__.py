"""The agents: `sprite`, the linear ones and the deep ones. Private."""
