"""A live window, in which a person plays beside an agent. Private."""
