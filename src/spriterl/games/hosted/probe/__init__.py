"""Works out a script's settings by reading it, and by playing short trials from one seed."""
