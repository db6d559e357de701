"""What every other package shares: protocols, settings, errors, state and seeding. Private."""
