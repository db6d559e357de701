"""This replay gives sequences of steps, from several games whose segments arrive in turns.

It stores the encoder's records. Beside them it caches each step's features under the learner's own
keys, in rings that the learner's kernels read in place. A restore computes the cache again.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Encoder
from spriterl.core.kernels import kernel
from spriterl.core.state import SEALED, State
from spriterl.rl.segments import LAST, NO_VALUES, unpacked

WIDEST = 16  # the ring of keys must hold this many of the step with the most features
_CHUNK = 5000  # steps
STEP = np.dtype(
    [
        ("entry", "i8"),  # of its first key, counted on past the ring's end
        ("next", "i8"),  # the number of its game's next step, or -1
        ("reward", "f8"),  # the one that came with it
        ("count", "i4"),  # of its keys
        ("landmark", "i4"),  # what the count-based bonus counts it under, or 0
        ("action", "i4"),
        ("ending", "i4"),
    ]
)


class Rings(NamedTuple):
    """Step n lies in slot n mod the capacity. `values` is empty if the features are binary."""

    steps: np.ndarray
    keys: np.ndarray
    values: np.ndarray


class Span(NamedTuple):
    """A segment's steps run from `first` up to `end`. `before` leads to them, or is `first`."""

    before: int
    first: int
    end: int


class _Chunk(NamedTuple):
    first: int
    entry: int
    segments: np.ndarray


class SequenceReplay:
    """Steps are numbered for good, from `first` up to `end`, and so are their keys' entries."""

    def __init__(
        self,
        capacity: int,
        entries: int,
        encoder: Encoder,
        keys_of: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.rings = Rings(np.zeros(capacity, STEP), np.zeros(entries, np.uint32), NO_VALUES)
        self._encoder, self._keys_of = encoder, keys_of
        self._chunk = min(_CHUNK, capacity // 4)
        self.first = self.end = self._entry = 0
        self._latest: dict[int, int] = {}  # each game's last step
        self._sealed: deque[_Chunk] = deque()
        self._start = (0, 0)  # of the segments that are not yet in a chunk
        self._open: list[np.ndarray] = []

    def add(self, segment: State) -> Span:
        span = self._append(segment)
        self._open.append(segment["packed"])
        if self.end - self._start[0] >= self._chunk:
            self._sealed.append(self._unsealed())
            self._start, self._open = (self.end, self._entry), []
        while len(self._sealed) > 1 and self._sealed[1].first <= self.first:
            self._sealed.popleft()
        return span

    def covering(self, spans: Sequence[Span], length: int) -> np.ndarray:
        """Give the first steps of the sequences of `length` decisions that cover these segments."""
        starts = []
        for before, first, end in spans:
            starts += [before, *range(first - 1 + length, end - 1, length)]
        return np.array([start for start in starts if self.first <= start < self.end], np.int64)

    def sequences(self, starts: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Follow each start's game for up to `length` decisions, and lay the steps end to end.

        This gives their slots, and whether each is followed by its own episode's next step.
        """
        return _sequences(self.rings.steps, starts, length)

    def _append(self, segment: State) -> Span:
        rings, counts, copy = self.rings, segment["counts"], segment["copy"].item()
        if (most := counts.max(initial=0)) > len(rings.keys) // WIDEST:
            raise SpriterlError(f"{most:,} features at once need a larger agent.replay_features")
        if len(segment["values"]) and not len(rings.values):
            self.rings = rings = rings._replace(values=np.zeros(len(rings.keys), np.float32))
        steps = np.zeros(len(counts), STEP)
        for name in ("count", "action", "ending", "reward", "landmark"):
            steps[name] = segment[f"{name}s"]
        new = Rings(steps, self._keys_of(segment["ids"]), segment["values"])
        first, before = self.end, self._latest.get(copy, -1)
        self.first, self.end, self._entry = _append(
            rings, new, self.first, self.end, self._entry, before
        )
        self._latest[copy] = self.end - 1 if len(counts) else before
        return Span(before if before >= self.first else first, first, self.end)

    def _unsealed(self) -> _Chunk:
        segments = save({str(number): packed for number, packed in enumerate(self._open)})
        return _Chunk(*self._start, np.frombuffer(segments, np.uint8))

    def state(self) -> State:
        unsealed = self._unsealed()
        return {
            "starts": np.array([(chunk.first, chunk.entry) for chunk in (*self._sealed, unsealed)]),
            "unsealed": unsealed.segments,
            **{_name(chunk.first): chunk.segments for chunk in self._sealed},
        }

    def restore(self, state: State) -> None:
        """Without its sealed chunks it stays empty, which is enough to play."""
        starts = state["starts"].tolist() if state else []
        names = [*(_name(first) for first, _ in starts[:-1]), "unsealed"]
        if not all(name in state for name in names):
            return
        self.end, self._entry = starts[0]
        self.first = self.end
        for name in names:
            self._start, segments = (self.end, self._entry), load(state[name].tobytes())
            self._open = [segments[str(number)] for number in range(len(segments))]
            for packed in self._open:
                self._append(unpacked(packed, self._encoder))
            if name != "unsealed":
                self._sealed.append(_Chunk(*self._start, state[name]))


def _name(first: int) -> str:
    return f"{SEALED}{first:012}"


@kernel
def features_at(rings: Rings, slot: int) -> tuple[np.ndarray, np.ndarray]:
    start = rings.steps[slot].entry % len(rings.keys)
    end = start + rings.steps[slot].count
    return rings.keys[start:end], rings.values[start:end]


@kernel
def _sequences(steps: np.ndarray, starts: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    slots = np.empty(len(starts) * (length + 1), np.int64)
    continues, n = np.empty(len(slots), np.bool_), 0
    for number in starts:
        last = n + length
        while number >= 0 and n <= last:
            slots[n] = number % len(steps)
            step = steps[slots[n]]
            continues[n] = step.ending not in LAST and step.next >= 0 and n < last
            number, n = step.next, n + 1
    return slots[:n], continues[:n]


@kernel(nogil=True)
def _append(
    rings: Rings, new: Rings, first: int, end: int, entry: int, before: int
) -> tuple[int, int, int]:
    """Write the steps over the oldest ones, and give the new `first`, `end` and `entry`."""
    steps, capacity, room, taken = rings.steps, len(rings.steps), len(rings.keys), 0
    for step in new.steps:
        count = step.count
        if entry % room + count > room:  # a step's keys are never split
            entry += room - entry % room
        while first < end and (
            end - first == capacity or entry + count - steps[first % capacity].entry > room
        ):
            first += 1
        if before >= first:
            steps[before % capacity].next = end
        step.entry, step.next = entry, -1
        steps[end % capacity], start = step, entry % room
        for k in range(count):
            rings.keys[start + k] = new.keys[taken + k]
        for k in range(count if len(new.values) else 0):
            rings.values[start + k] = new.values[taken + k]
        before, end, entry, taken = end, end + 1, entry + count, taken + count
    return first, end, entry
