"""These are AOD-RL, its baselines, and DQN. Only they import PyTorch. Private."""
