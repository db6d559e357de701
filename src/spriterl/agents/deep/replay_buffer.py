"""Replay memory: the latest moments of play, in order, bounded in number and in bytes."""

from collections import deque
from typing import NamedTuple

import numpy as np

from spriterl.core.state import SEALED, State

CHUNK = 1000
"""Moments in a chunk. A full chunk is sealed into one array, and is forgotten as a whole."""

_HEADER = np.dtype([("length", "<u4"), ("action", "<i4"), ("reward", "<f4"), ("age", "<u4")])


class Moment(NamedTuple):
    """An encoder's record, the action taken on seeing it, and the reward that came with it."""

    record: np.ndarray
    action: int
    reward: float
    age: int
    """Decisions since the episode began."""


class Replay:
    """Moments by index, oldest first. An index holds until the next `add`."""

    def __init__(self, capacity: int, byte_limit: int) -> None:
        self._capacity = capacity
        self._byte_limit = byte_limit
        self._moments: list[Moment] = []
        self._chunks: deque[np.ndarray] = deque()
        self._forgotten = 0  # chunks

    def __len__(self) -> int:
        return len(self._moments)

    def __getitem__(self, index: int) -> Moment:
        return self._moments[index]

    def add(self, record: np.ndarray, action: int, reward: float) -> None:
        """Append a moment. After one whose action is an ending, a new episode starts."""
        last = self._moments[-1] if self._moments else None
        age = last.age + 1 if last and last.action >= 0 else 0
        self._moments.append(Moment(record, action, float(np.float32(reward)), age))
        if len(self._moments) % CHUNK == 0:
            self._seal()

    def sample(self, count: int, history: int, steps: int, rng: np.random.Generator) -> list[int]:
        """Uniform indices of decisions with `history` records up to them and `steps` after."""
        indices: list[int] = []
        while missing := count - len(indices):
            for index in rng.integers(len(self) - steps, size=missing).tolist():
                moment = self._moments[index]
                if moment.action >= 0 and index >= min(moment.age, history - 1):
                    indices.append(index)
        return indices

    def records(self, index: int, history: int) -> list[np.ndarray]:
        """The episode's latest `history` records at `index`, oldest first."""
        earlier = min(self._moments[index].age, history - 1)
        return [moment.record for moment in self._moments[index - earlier : index + 1]]

    def rewards_after(self, index: int, steps: int) -> list[float]:
        """The next `steps` rewards, or those up to the episode's end."""
        rewards = []
        for moment in self._moments[index + 1 : index + 1 + steps]:
            rewards.append(moment.reward)
            if moment.action < 0:
                break
        return rewards

    def state(self) -> State:
        unsealed = self._moments[len(self._chunks) * CHUNK :]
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
            self._moments = [moment for chunk in self._chunks for moment in _unpack(chunk, CHUNK)]
            self._moments += _unpack(state["unsealed"].copy(), unsealed)

    def _seal(self) -> None:
        self._chunks.append(_pack(self._moments[-CHUNK:]))
        self._moments[-CHUNK:] = _unpack(self._chunks[-1], CHUNK)  # views: the bytes exist once
        while len(self._chunks) > 1 and (
            len(self) > self._capacity or sum(map(len, self._chunks)) > self._byte_limit
        ):
            self._chunks.popleft()
            del self._moments[:CHUNK]
            self._forgotten += 1


def _name(number: int) -> str:
    return f"{SEALED}{number:08}"


def _pack(moments: list[Moment]) -> np.ndarray:
    """All the headers, then all the records, which their encoder has compressed already."""
    headers = np.array([(len(m.record), m.action, m.reward, m.age) for m in moments], _HEADER)
    return np.concatenate([headers.view(np.uint8), *(m.record for m in moments)])


def _unpack(chunk: np.ndarray, count: int) -> list[Moment]:
    start = count * _HEADER.itemsize
    moments = []
    for length, action, reward, age in chunk[:start].view(_HEADER).tolist():
        moments.append(Moment(chunk[start : start + length], action, reward, age))
        start += length
    return moments
