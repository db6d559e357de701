"""State as named arrays: what each part gives to a checkpoint and gets back from it."""

import json
from typing import Any

import numpy as np

State = dict[str, np.ndarray]

SEALED = "sealed/"
"""Marks a name whose array is compressed bytes (uint8) that will never change: a replay chunk.

Such an array is stored once, in a file of its own. An agent that is restored only to play
gets its state without them.
"""


def nest(**parts: State) -> State:
    """Join the parts' states, with each name under its part's."""
    return {f"{part}/{name}": a for part, state in parts.items() for name, a in state.items()}


def part(state: State, name: str) -> State:
    """Take one part out again."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): a for key, a in state.items() if key.startswith(prefix)}


def pack(value: Any) -> np.ndarray:
    """A small JSON value, such as a generator's `bit_generator.state`, as an array."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack(array: np.ndarray) -> Any:
    """The value that `pack` was given."""
    return json.loads(array.tobytes())
