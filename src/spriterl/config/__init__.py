"""Configs, the agent catalogue, and what each command does. Private."""
