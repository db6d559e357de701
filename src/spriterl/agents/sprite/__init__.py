"""Our own agent: objects, features of them, and a sparse network. Private."""
