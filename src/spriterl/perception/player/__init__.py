"""The player is found in random play, and tracked after that. This package is private."""
