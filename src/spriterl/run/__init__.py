"""Runs: their config, rollouts, training, evaluation and folder. Private."""
