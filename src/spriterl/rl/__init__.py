"""These are the parts of reinforcement learning that serve any learner. Private."""
