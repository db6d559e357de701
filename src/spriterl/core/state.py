"""State as named arrays: what each part gives to a checkpoint and gets back from it."""

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from safetensors.numpy import load, save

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


def copied(state: State) -> State:
    """A state may share its arrays with its owner. This one stays as it is now."""
    return {name: array.copy() for name, array in state.items()}


def pack(value: Any) -> np.ndarray:
    """A small JSON value, such as a generator's `bit_generator.state`, as an array."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def unpack(array: np.ndarray) -> Any:
    """The value that `pack` was given."""
    return json.loads(array.tobytes())


def numbers(record: Any) -> State:
    """The fields of a dataclass of numbers."""
    return {name: np.array([value]) for name, value in vars(record).items()}


def restore_numbers(record: Any, state: State) -> None:
    for name in vars(record):
        setattr(record, name, state[name].item())


def series(states: Iterable[State]) -> State:
    """Several states as one, in order."""
    return nest(**{str(number): state for number, state in enumerate(states)})


def parts(state: State) -> dict[int, State]:
    """The parts of a state that are named by numbers, in order."""
    found: dict[int, State] = {}
    for key, array in state.items():
        number, _, name = key.partition("/")
        found.setdefault(int(number), {})[name] = array
    return dict(sorted(found.items()))


def compress(state: State) -> np.ndarray:
    """A state as bytes: safetensors, under zlib."""
    arrays = {name: np.ascontiguousarray(array) for name, array in state.items()}
    return np.frombuffer(zlib.compress(save(arrays), 1), np.uint8)


def expand(array: np.ndarray) -> State:
    return load(zlib.decompress(array.data))


def joined(arrays: Sequence[np.ndarray]) -> State:
    """Arrays of one type and one number of axes."""
    flat = np.concatenate(arrays, axis=None) if arrays else np.zeros(0, np.uint8)
    return {"flat": flat, "shapes": np.array([array.shape for array in arrays], np.int64)}


def split(state: State) -> list[np.ndarray]:
    """The arrays that `joined` was given."""
    arrays, start = [], 0
    for shape in state["shapes"].tolist():
        end = start + math.prod(shape)
        arrays.append(state["flat"][start:end].reshape(shape).copy())
        start = end
    return arrays


def without_replay(state: State) -> State:
    """Enough to play."""
    return {name: array for name, array in state.items() if SEALED not in name}
