"""Independent random streams from one seed."""

import numpy as np


def stream(seed: int, name: str) -> np.random.Generator:
    """The stream called `name`. Drawing from one never moves another."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=tuple(name.encode())))
