"""The operating system: processes, signals, files, locks and progress. Private."""
