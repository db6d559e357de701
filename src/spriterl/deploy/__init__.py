"""Bots and encoders for use outside a run. Private."""
