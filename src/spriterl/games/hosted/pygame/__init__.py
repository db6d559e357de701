"""pygame games: a script in a process of its own (`game`), or a loop in the caller's (`env`)."""
