"""The command line. Its commands and flags are public; its modules are private."""
