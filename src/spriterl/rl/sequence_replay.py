"""The sparse network's replay.

It stores the encoder's records. Beside them it keeps each moment's links, in rings that the
network's kernels read in place; those are worked out again when it is restored.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Encoder
from spriterl.core.kernels import kernel
from spriterl.core.state import SEALED, State
from spriterl.rl.segments import unpacked
from spriterl.rl.transitions import MOMENT, NO_VALUES, Steps

_CHUNK = 5000  # moments


class _Chunk(NamedTuple):
    moment: int
    entry: int
    """With `moment`, where it starts."""
    stretches: np.ndarray


class Added(NamedTuple):
    """Where a stretch lies."""

    before: int
    """The moment that leads to it, or else its own first."""
    first: int
    end: int


class SparseReplay:
    """Moments are numbered for good, from `first` up to `end`, and so are their links' entries."""

    def __init__(
        self,
        capacity: int,
        entries: int,
        encoder: Encoder,
        links_of: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.steps = Steps(np.zeros(capacity, MOMENT), np.zeros(entries, np.uint32), NO_VALUES)
        self._encoder, self._links_of = encoder, links_of
        self._chunk = min(_CHUNK, capacity // 4)
        self.first = self.end = self._entry = 0
        self._latest: dict[int, int] = {}  # each game's last moment
        self._sealed: deque[_Chunk] = deque()
        self._start = (0, 0)  # of the stretches that are not yet in a chunk
        self._open: list[np.ndarray] = []

    def add(self, stretch: State) -> Added:
        added = self._append(stretch)
        self._open.append(stretch["packed"])
        if self.end - self._start[0] >= self._chunk:
            self._sealed.append(self._unsealed())
            self._start, self._open = (self.end, self._entry), []
        while len(self._sealed) > 1 and self._sealed[1].moment <= self.first:
            self._sealed.popleft()
        return added

    def _append(self, stretch: State) -> Added:
        steps, counts, copy = self.steps, stretch["counts"], stretch["copy"].item()
        if (most := counts.max(initial=0)) > len(steps.links) // 16:
            raise SpriterlError(f"{most:,} features at once need a larger agent.replay_features")
        if len(stretch["values"]) and not len(steps.values):
            self.steps = steps = steps._replace(values=np.zeros(len(steps.links), np.float32))
        first, before = self.end, self._latest.get(copy, -1)
        features = (counts, self._links_of(stretch["ids"]), stretch["values"])
        landmarks = stretch.get("landmarks", np.zeros(len(counts), np.int32))
        columns = (stretch["actions"], stretch["endings"], stretch["rewards"], landmarks)
        cursors = (self.first, self.end, self._entry, before)
        self.first, self.end, self._entry = _append(*steps, features, columns, cursors)
        self._latest[copy] = self.end - 1 if len(counts) else before
        return Added(before if before >= self.first else first, first, self.end)

    def _unsealed(self) -> _Chunk:
        stretches = save({str(number): packed for number, packed in enumerate(self._open)})
        return _Chunk(*self._start, np.frombuffer(stretches, np.uint8))

    def state(self) -> State:
        unsealed = self._unsealed()
        return {
            "starts": np.array([chunk[:2] for chunk in (*self._sealed, unsealed)]),
            "unsealed": unsealed.stretches,
            **{_name(chunk.moment): chunk.stretches for chunk in self._sealed},
        }

    def restore(self, state: State) -> None:
        """Without its sealed chunks it stays empty, which is enough to play."""
        starts = state["starts"].tolist() if state else []
        names = [*(_name(moment) for moment, _ in starts[:-1]), "unsealed"]
        if not all(name in state for name in names):
            return
        self.end, self._entry = starts[0]
        self.first = self.end
        for name in names:
            self._start, stretches = (self.end, self._entry), load(state[name].tobytes())
            self._open = [stretches[str(number)] for number in range(len(stretches))]
            for packed in self._open:
                self._append(unpacked(packed, self._encoder))
            if name != "unsealed":
                self._sealed.append(_Chunk(*self._start, state[name]))


def _name(first: int) -> str:
    return f"{SEALED}{first:012}"


@kernel(nogil=True)
def _append(
    moments: np.ndarray,
    link_ring: np.ndarray,
    value_ring: np.ndarray,
    features: tuple[np.ndarray, ...],
    columns: tuple[np.ndarray, ...],
    cursors: tuple[int, int, int, int],
) -> tuple[int, int, int]:
    """Returns the new `first`, `end` and entry. The oldest moments make room."""
    (counts, links, values), (actions, endings, rewards, landmarks) = features, columns
    first, end, entry, before = cursors
    capacity, room, taken = len(moments), len(link_ring), 0
    for i, count in enumerate(counts):
        if entry % room + count > room:  # a moment's links are never split
            entry += room - entry % room
        while first < end and (
            end - first == capacity or entry + count - moments[first % capacity].entry > room
        ):
            first += 1
        if before >= first:
            moments[before % capacity].next = end
        moment, start = moments[end % capacity], entry % room
        moment.entry, moment.count, moment.next, moment.landmark = entry, count, -1, landmarks[i]
        moment.action, moment.ending, moment.reward = actions[i], endings[i], rewards[i]
        for k in range(count):
            link_ring[start + k] = links[taken + k]
        for k in range(count if len(values) else 0):
            value_ring[start + k] = values[taken + k]
        before, end, entry, taken = end, end + 1, entry + count, taken + count
    return first, end, entry
