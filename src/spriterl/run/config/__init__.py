"""Settings, the catalogue, and assembling a run from them. Private."""
