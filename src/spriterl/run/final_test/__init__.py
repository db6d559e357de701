"""The test that ends a run, and its verdict on a user's game. Private."""
