"""Lost lives are read from the counter that a game shows on its screen."""
