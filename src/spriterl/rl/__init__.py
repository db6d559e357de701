"""An encoder joined to a learner, with exploration and replay. Private."""
