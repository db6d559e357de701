"""The second paper: AOD-RL, its baselines, and DQN. Only this imports PyTorch. Private."""
