"""The replay buffer holds the latest steps of play, in order, bounded in number and in bytes."""

from collections import deque
from typing import NamedTuple

import numpy as np

from spriterl.core.state import SEALED, State
from spriterl.rl.segments import Ending

CHUNK = 1000  # steps; a full chunk is sealed into one array, and is forgotten as a whole
_HEADER = np.dtype([("length", "<u4"), ("action", "<i4"), ("reward", "<f4"), ("age", "<u4")])


class StoredStep(NamedTuple):
    """A step has an encoder's record, the action taken on it, and the reward that came with it."""

    record: np.ndarray
    action: int
    reward: float
    ending: int
    age: int  # decisions since the episode began


class ReplayBuffer:
    """It gives steps by index, oldest first. An index holds until the next `add`."""

    def __init__(self, capacity: int, byte_limit: int) -> None:
        self._capacity, self._byte_limit = capacity, byte_limit
        self._steps: list[StoredStep] = []
        self._chunks: deque[np.ndarray] = deque()
        self._forgotten = 0  # chunks

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: int) -> StoredStep:
        return self._steps[index]

    def add(self, record: np.ndarray, action: int, reward: float, ending: Ending) -> None:
        last = self._steps[-1] if self._steps else None
        age = last.age + 1 if last and not last.ending else 0
        self._steps.append(StoredStep(record, action, float(np.float32(reward)), ending, age))
        if len(self._steps) % CHUNK == 0:
            self._seal()

    def sample(self, count: int, history: int, steps: int, rng: np.random.Generator) -> list[int]:
        """Draw indices of decisions with `history` records up to them and `steps` after."""
        indices: list[int] = []
        while len(indices) < count:
            for index in rng.integers(len(self) - steps, size=count - len(indices)).tolist():
                step = self._steps[index]
                if not step.ending and index >= min(step.age, history - 1):
                    indices.append(index)
        return indices

    def records(self, index: int, history: int) -> list[np.ndarray]:
        """Give the episode's latest `history` records at `index`, oldest first."""
        earlier = min(self._steps[index].age, history - 1)
        return [step.record for step in self._steps[index - earlier : index + 1]]

    def rewards_after(self, index: int, steps: int) -> list[float]:
        """Give the next `steps` rewards, or those up to the episode's end."""
        rewards = []
        for step in self._steps[index + 1 : index + 1 + steps]:
            rewards.append(step.reward)
            if step.ending:
                break
        return rewards

    def state(self) -> State:
        unsealed = self._steps[len(self._chunks) * CHUNK :]
        return {
            "counts": np.array([self._forgotten, len(self._chunks), len(unsealed)]),
            "unsealed": _pack(unsealed),
            **{_name(n): chunk for n, chunk in enumerate(self._chunks, self._forgotten)},
        }

    def restore(self, state: State) -> None:
        """Without its sealed chunks the replay stays empty, which is enough to play."""
        forgotten, sealed, unsealed = state["counts"].tolist()
        names = [_name(n) for n in range(forgotten, forgotten + sealed)]
        if all(name in state for name in names):
            self._forgotten = forgotten
            self._chunks = deque(state[name] for name in names)
            self._steps = [step for chunk in self._chunks for step in _unpack(chunk, CHUNK)]
            self._steps += _unpack(state["unsealed"].copy(), unsealed)

    def _seal(self) -> None:
        self._chunks.append(_pack(self._steps[-CHUNK:]))
        self._steps[-CHUNK:] = _unpack(self._chunks[-1], CHUNK)  # views: the bytes exist once
        while len(self._chunks) > 1 and (
            len(self) > self._capacity or sum(map(len, self._chunks)) > self._byte_limit
        ):
            self._chunks.popleft()
            del self._steps[:CHUNK]
            self._forgotten += 1


def _name(number: int) -> str:
    return f"{SEALED}{number:08}"


def _pack(steps: list[StoredStep]) -> np.ndarray:
    """Join the headers, and then the records. A header has −ending in place of a last action."""
    headers = np.array(
        [(len(m.record), -m.ending if m.ending else m.action, m.reward, m.age) for m in steps],
        _HEADER,
    )
    return np.concatenate([headers.view(np.uint8), *(m.record for m in steps)])


def _unpack(chunk: np.ndarray, count: int) -> list[StoredStep]:
    start = count * _HEADER.itemsize
    steps = []
    for length, action, reward, age in chunk[:start].view(_HEADER).tolist():
        record = chunk[start : start + length]
        steps.append(StoredStep(record, max(action, 0), reward, max(-action, 0), age))
        start += length
    return steps
