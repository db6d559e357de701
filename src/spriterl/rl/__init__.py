"""What several agents use to learn: policies, row tables, Sarsa(λ) and replay. Private."""
