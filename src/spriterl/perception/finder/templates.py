"""Taking apart sprites that overlap, by their remembered pixels.

A *stencil* is the inks of a thing that has looked the same in several places. A thing that equals
one is whole. The rest of the foreground is peeled, top sprite first: a stencil fits where it agrees
with all that the sprites above it leave in view. Only a textured sprite can be found that way.
"""

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.core.state import State
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS
from spriterl.perception.finder.inks import INKS, RGB_INKS
from spriterl.perception.finder.statistics_buffer import FRAMES, LOOKS, MARKS, Notes
from spriterl.perception.finder.template_search import (
    FAMILY,
    HEIGHT,
    IN_VIEW,
    PIXELS,
    PLACES,
    SEEN,
    SIDE,
    TAKEN,
    WHEN,
    WIDTH,
    X,
    Y,
    compare,
    likely_places,
    patch_index,
    take,
)

_SLOTS = 192
_ON_TRIAL = 64  # slots that always stay free for new looks
_APART = 8  # pixels, between two places
_PATIENCE = 500  # frames that a look on trial is given for each of its places
_WHOLE, _FITS = 0.9, 0.8  # of the pixels agree
_KIN = 0.65  # of the inks are shared, within a family
_FEWEST = 12  # pixels of a stencil must show
_LEFT = 0.25  # of a thing's pixels: with no more than that unexplained, its stencils replace it
_EVERY, _ENOUGH = 4, 32  # a lesson has the looks of one frame in 4, until it has 32


class Templates:
    """The arrays are the whole state, with a row for each slot:

    inks    (SIDE, SIDE) marks
    things  the record of the thing that it was cut from
    notes   family, width, height, pixels, places seen, and the last of those with its time
    """

    def __init__(self) -> None:
        self._inks = np.zeros((_SLOTS, SIDE, SIDE), np.uint8)
        self._things = np.zeros(_SLOTS, DETECTION)
        self._notes = np.zeros((_SLOTS, 8), np.int64)
        self._clock = np.zeros(1, np.int64)
        self._index = patch_index(self._inks, self._notes)

    def mend(self, things: np.ndarray, count: int, marks: np.ndarray, noted: Notes) -> int:
        """Put stencils in the place of those of the first `count` things that they explain.

        Returns the new count.
        """
        memory = (self._inks, self._notes, self._things)
        return _mend(things[:count].copy(), things, marks, memory, self._index, tuple(noted))

    def merge(self, lesson: State) -> None:
        self._clock += lesson["frames"]
        if "looks" not in lesson:
            return
        looks, marks = lesson["looks"].copy().view(DETECTION), lesson["marks"].copy()
        memory = (self._inks, self._notes, self._things)
        while len(looks):
            new, done, read = _learn(looks, marks, memory, self._clock.item())
            looks, marks = looks[done:], marks[read:]
            if new >= 0:
                self._things["family"][new] = self._family_of(new)
                self._index = patch_index(self._inks, self._notes)

    def _family_of(self, new: int) -> int:
        """Sprites may share their main ink. One whose inks are otherwise its own gets a family."""
        others = np.setdiff1d(np.flatnonzero(self._notes[:, SEEN] == PLACES), new)
        families, own = self._things["family"], self._notes[new, FAMILY]
        kin = others[self._notes[others, FAMILY] == own]
        if not len(kin):
            return int(own)
        counts = np.array([np.bincount(self._inks[s].ravel(), minlength=INKS) for s in (new, *kin)])
        shares = counts[:, 1:] / counts[:, 1:].sum(1, keepdims=True)
        likeness = np.minimum(shares[0], shares[1:]).sum(1)
        spare = max(families[others].max() + 1, RGB_INKS)
        apart = likeness.max() < _KIN and spare < INKS
        return int(spare if apart else families[kin[likeness.argmax()]])

    def state(self) -> State:
        things = self._things.view(np.uint8)
        return {"inks": self._inks, "things": things, "notes": self._notes, "clock": self._clock}

    def restore(self, state: State) -> None:
        for name in ("inks", "notes", "clock"):
            self.state()[name][:] = state[name]
        saved = state["things"].reshape(_SLOTS, -1)  # they may lack DETECTION's last fields
        self._things.view(np.uint8).reshape(_SLOTS, -1)[:, : saved.shape[1]] = saved
        self._index = patch_index(self._inks, self._notes)


@leaf
def _unexplained(marks: np.ndarray, things: np.ndarray, i: int) -> int:
    """The foreground's pixels in a thing's box that no stencil has taken."""
    thing, count = things[i], 0
    for y in range(thing.y + SIDE, thing.y + SIDE + thing.height):
        for x in range(thing.x + SIDE, thing.x + SIDE + thing.width):
            count += 0 < marks[np.uint64(y), np.uint64(x)] < TAKEN
    return count


@leaf
def _equal(
    marks: np.ndarray,
    inks: np.ndarray,
    notes: np.ndarray,
    things: np.ndarray,
    i: int,
    pixels: int,
    y: int,
    x: int,
) -> int:
    """The slot that a thing at (y, x) of the marks looks like, or -1. A stencil goes first."""
    thing, found = things[i], -1
    for slot in range(_SLOTS):
        if notes[slot, WIDTH] != thing.width or notes[slot, HEIGHT] != thing.height:
            continue
        if notes[slot, FAMILY] != thing.family:
            continue
        agree, _ = compare(marks, inks, notes, slot, y, x)
        if agree >= _WHOLE * max(pixels, notes[slot, PIXELS]):
            if notes[slot, SEEN] == PLACES:
                return slot
            found = slot
    return found


@leaf
def _on_screen(start: int, length: int, side: int) -> tuple[int, int]:
    """The part of a span of the marks that is in the picture: its start there, and its length."""
    first = max(start, SIDE)
    return first - SIDE, min(start + length, side - SIDE) - first


@kernel
def _mend(
    things: np.ndarray,
    mended: np.ndarray,
    marks: np.ndarray,
    memory: tuple[np.ndarray, ...],
    index: tuple[np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, ...],
) -> int:
    """Fill in `mended`, and count them."""
    inks, notes, records = memory
    pixels, slots = np.empty(len(things), np.int64), np.empty(len(things), np.int64)
    whole = np.empty(len(things), np.bool_)
    for i in range(len(things)):
        pixels[i] = _unexplained(marks, things, i)
        y, x = things[i].y + SIDE, things[i].x + SIDE
        slots[i] = _equal(marks, inks, notes, things, i, pixels[i], y, x)
        whole[i] = slots[i] >= 0 and notes[slots[i], SEEN] == PLACES
    noted = Notes(*lists)
    used = noted.used
    collecting = used[FRAMES] % _EVERY == 0 and used[LOOKS] < min(_ENOUGH, len(noted.looks))
    collecting = collecting and _has_room(notes)
    used[FRAMES] += len(noted.looks) > 0
    original = marks.copy() if collecting else marks
    n = 0
    for i in range(len(things)):
        if whole[i]:
            take(marks, inks, notes, slots[i], things[i].y + SIDE, things[i].x + SIDE)
            mended[n] = things[i]
            mended[n].family = records[slots[i]].family
            n += 1

    guesses = likely_places(marks, inks, notes, index)
    for _ in range(2):  # what is under a sprite may agree better than that sprite does
        for slot, y, x in guesses:
            agree, taken = compare(marks, inks, notes, slot, y, x)
            least = max(IN_VIEW * notes[slot, PIXELS], _FITS * (notes[slot, PIXELS] - taken))
            if agree >= max(least, _FEWEST) and n < MAX_DETECTIONS:
                take(marks, inks, notes, slot, y, x)
                mended[n] = records[slot]
                thing = mended[n]
                thing.y, thing.height = _on_screen(y, thing.height, marks.shape[0])
                thing.x, thing.width = _on_screen(x, thing.width, marks.shape[1])
                n += 1

    for i in range(len(things)):
        left = 0 if whole[i] else _unexplained(marks, things, i)
        if left > _LEFT * pixels[i] and n < MAX_DETECTIONS:
            mended[n], n = things[i], n + 1
        if collecting and left > (1 - _WHOLE) * pixels[i] and _counts(notes, things, i, slots[i]):
            thing = noted.looks[used[LOOKS]] = things[i]
            used[LOOKS] += 1
            for y in range(thing.y + SIDE, thing.y + SIDE + thing.height):
                for x in range(thing.x + SIDE, thing.x + SIDE + thing.width):
                    noted.marks[used[MARKS]] = original[y, x]
                    used[MARKS] += 1
    return n


@leaf
def _has_room(notes: np.ndarray) -> bool:
    stencils = 0
    for slot in range(_SLOTS):
        stencils += notes[slot, SEEN] == PLACES
    return stencils < _SLOTS - _ON_TRIAL


@leaf
def _counts(notes: np.ndarray, things: np.ndarray, i: int, slot: int) -> bool:
    """Whether a thing is a new look that fits a slot, or a look on trial in a new place."""
    thing = things[i]
    if slot < 0:
        return bool(max(thing.width, thing.height) <= SIDE)
    moved = abs(thing.x - notes[slot, X]) + abs(thing.y - notes[slot, Y])
    return bool(notes[slot, SEEN] < PLACES and moved >= _APART)


@kernel
def _learn(
    looks: np.ndarray, marks: np.ndarray, memory: tuple[np.ndarray, ...], now: int
) -> tuple[int, int, int]:
    """Go on until there is a new stencil. Returns its slot or -1, and the looks and marks read."""
    inks, notes, _ = memory
    read = 0
    for i in range(len(looks) if _has_room(notes) else 0):
        crop, pixels = np.zeros((SIDE, SIDE), np.uint8), np.int64(0)
        for y in range(looks[i].height):
            for x in range(looks[i].width):
                crop[y, x] = marks[read]
                pixels += marks[read] != 0
                read += 1
        slot = _equal(crop, inks, notes, looks, i, pixels, np.int64(0), np.int64(0))
        if _counts(notes, looks, i, slot):
            slot = slot if slot >= 0 else _put_on_trial(memory, looks, i, crop)
            notes[slot, SEEN] += 1
            notes[slot, X], notes[slot, Y], notes[slot, WHEN] = looks[i].x, looks[i].y, now
            if notes[slot, SEEN] == PLACES:
                return slot, i + 1, read
    return -1, len(looks), read


@leaf
def _put_on_trial(
    memory: tuple[np.ndarray, ...], things: np.ndarray, i: int, crop: np.ndarray
) -> int:
    """In the slot of the stalest look, which it returns."""
    inks, notes, records = memory
    slot, earliest = 0, np.inf
    for other in range(_SLOTS):
        deadline = notes[other, WHEN] + _PATIENCE * notes[other, SEEN]
        if notes[other, SEEN] < PLACES and deadline < earliest:
            slot, earliest = other, deadline
    thing = records[slot] = things[i]
    notes[slot, FAMILY], notes[slot, SEEN], notes[slot, PIXELS] = thing.family, 0, 0
    notes[slot, WIDTH], notes[slot, HEIGHT] = thing.width, thing.height
    for y in range(SIDE):
        for x in range(SIDE):
            inks[slot, y, x] = crop[y, x]
            notes[slot, PIXELS] += crop[y, x] != 0
    return slot
