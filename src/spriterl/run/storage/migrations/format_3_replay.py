"""In format 3, every segment of a sequence replay has landmarks. Format 1's had none."""

import numpy as np
from safetensors.numpy import load, save

from spriterl.core.state import SEALED, State, compress, expand


def with_landmarks(state: State) -> State:
    if "agent/replay/starts" not in state or "agent/learner/head" not in state:
        return state
    chunks = ("agent/replay/unsealed", f"agent/replay/{SEALED}")
    return state | {name: _chunk(state[name]) for name in state if name.startswith(chunks)}


def _chunk(chunk: np.ndarray) -> np.ndarray:
    segments = load(chunk.tobytes())
    for number, packed in segments.items():
        segment = expand(packed)
        if "landmarks" not in segment:
            segments[number] = compress(segment | {"landmarks": np.zeros_like(segment["actions"])})
    return np.frombuffer(save(segments), np.uint8)
