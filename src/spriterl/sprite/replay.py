"""The sparse network's replay: each moment's rows, in rings that its kernels read in place."""

import zlib
from collections import deque

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.state import SEALED, State
from spriterl.sprite.network.network import NO_VALUES, Steps

_CHUNK = 5000  # moments; fewer, if they would fill over a sixteenth of the ring of rows
_MOMENT = np.dtype([("start", "<i4"), ("count", "<i4"), ("action", "<i4"), ("reward", "<f4")])


class SparseReplay:
    """Moments are numbered for good, from `first` up to `end`. The oldest go a chunk at a time."""

    def __init__(self, capacity: int, entries: int) -> None:
        self._chunk = min(_CHUNK, capacity // 4)
        columns = [np.zeros(capacity, _MOMENT[name]) for name in _MOMENT.names or ()]
        self.steps = Steps(np.zeros(entries, np.uint32), NO_VALUES, *columns)
        self.first = self.end = 0
        self._bounds = deque([(0, 0)])  # where each chunk starts: its moment, and its entry
        self._entry = 0  # counts on, like `end`
        self._sealed: dict[int, np.ndarray] = {}

    def add(self, rows: np.ndarray, values: np.ndarray, action: int, reward: float) -> None:
        room = len(self.steps.rows)
        if len(rows) > room // 16:
            raise SpriterlError(
                f"{len(rows):,} features at once need a larger agent.replay_features"
            )
        if len(values) and not len(self.steps.values):
            self.steps = self.steps._replace(values=np.zeros(room, np.float32))
        steps, start = self.steps, self._entry % room
        if start + len(rows) > room:  # a moment's rows are never split
            self._entry, start = self._entry + room - start, 0
        moment, entry = self._bounds[-1]
        if self.end - moment == self._chunk or self._entry - entry > room // 16:
            self._bounds.append((self.end, self._entry))
        self._entry += len(rows)
        while self.end - self.first == len(steps.starts) or self._entry - self._bounds[0][1] > room:
            self._sealed.pop(self._bounds.popleft()[0], None)
            self.first = self._bounds[0][0]
        steps.rows[start : start + len(rows)] = rows
        if len(values):
            steps.values[start : start + len(rows)] = values
        i = self.end % len(steps.starts)
        steps.starts[i], steps.counts[i] = start, len(rows)
        steps.actions[i], steps.rewards[i] = action, reward
        self.end += 1

    def rows(self, place: int) -> np.ndarray:
        """Those of the moment at this place in the rings."""
        start = self.steps.starts[place]
        return self.steps.rows[start : start + self.steps.counts[place]]

    def state(self) -> State:
        starts = [moment for moment, _ in self._bounds]
        for first, end in zip(starts, starts[1:], strict=False):  # noqa: RUF007
            if first not in self._sealed:
                self._sealed[first] = self._pack(first, end)
        return {
            "bounds": np.array([*self._bounds, (self.end, self._entry)]),
            "valued": np.array([len(self.steps.values) > 0]),
            "unsealed": self._pack(starts[-1], self.end),
            **{_name(first): chunk for first, chunk in self._sealed.items()},
        }

    def restore(self, state: State) -> None:
        """Without its sealed chunks the replay stays empty, which is enough to play."""
        *bounds, (end, entry) = map(tuple, state["bounds"].tolist())
        starts = [moment for moment, _ in bounds]
        if not all(_name(first) in state for first in starts[:-1]):
            return
        self._bounds, self.first, self.end, self._entry = deque(bounds), starts[0], end, entry
        self._sealed = {first: state[_name(first)] for first in starts[:-1]}
        if state["valued"].item():
            self.steps = self.steps._replace(values=np.zeros(len(self.steps.rows), np.float32))
        chunks = [*self._sealed.values(), state["unsealed"]]
        for first, after, chunk in zip(starts, [*starts[1:], end], chunks, strict=True):
            self._unpack(first, after, chunk)

    def _entries(self, moments: np.ndarray) -> np.ndarray:
        starts, counts = self.steps.starts[moments], self.steps.counts[moments]
        return np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())

    def _pack(self, first: int, end: int) -> np.ndarray:
        """The moments' four columns, their rows and their values, as 4-byte words, compressed."""
        steps, moments = self.steps, np.arange(first, end) % len(self.steps.starts)
        entries = self._entries(moments)
        parts = [column[moments] for column in steps[2:]]
        parts += [ring[entries] for ring in steps[:2] if len(ring)]
        return np.frombuffer(zlib.compress(b"".join(map(bytes, parts)), 1), np.uint8)

    def _unpack(self, first: int, end: int, chunk: np.ndarray) -> None:
        steps, moments = self.steps, np.arange(first, end) % len(self.steps.starts)
        words = np.frombuffer(zlib.decompress(chunk.data), np.uint32)
        columns, rest = np.split(words, [4 * len(moments)])
        for column, saved in zip(steps[2:], columns.reshape(4, -1), strict=True):
            column[moments] = saved.view(column.dtype)
        rings = [ring for ring in steps[:2] if len(ring)]
        for ring, saved in zip(rings, rest.reshape(len(rings), -1), strict=True):
            ring[self._entries(moments)] = saved.view(ring.dtype)


def _name(first: int) -> str:
    return f"{SEALED}{first:012}"
