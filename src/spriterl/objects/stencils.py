"""Taking apart sprites that overlap, by their remembered pixels.

A *stencil* is the inks of a thing that has looked the same in several places. A thing that equals
one is whole. The rest of the foreground is peeled, top sprite first: a stencil fits where it agrees
with all that the sprites above it leave in view. Only a textured sprite can be found that way.
"""

import numpy as np
from numba import njit

from spriterl.core.state import State
from spriterl.objects.inks import INKS, RGB_INKS
from spriterl.objects.things import MAX_THINGS, THING

_SLOTS, _SIDE = 192, 32
_ON_TRIAL = 64  # slots that always stay free for new looks
_PLACES = 4  # in which a look must be seen
_APART = 8  # pixels, between two places
_PATIENCE = 500  # frames that a look on trial is given for each of its places
_WHOLE, _FITS = 0.9, 0.8  # of the pixels agree
_IN_VIEW, _FEWEST = 0.2, 12  # of a stencil's pixels must show, and so many at least
_KIN = 0.65  # of the inks are shared, within a family
_LEFT = 0.25  # of a thing's pixels: with no more than that unexplained, its stencils replace it
_PIXELS_A_VOTE = 80  # a larger stencil needs more patches before it is tried
_MAX_GUESSES = 512
_BITS = 12  # of a hash
_TAKEN = 255  # in the marks, where 0 is the background and an ink is one more than its number
_FAMILY, _WIDTH, _HEIGHT, _PIXELS, _SEEN, _X, _Y, _WHEN = range(8)


class Stencils:
    """The arrays are the whole state, with a row for each slot:

    inks    (_SIDE, _SIDE) marks
    things  the record of the thing that it was cut from
    notes   family, width, height, pixels, places seen, and the last of those with its time
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._inks = np.zeros((_SLOTS, _SIDE, _SIDE), np.uint8)
        self._things = np.zeros(_SLOTS, THING)
        self._notes = np.zeros((_SLOTS, 8), np.int64)
        self._clock = np.zeros(1, np.int64)
        # The margin stays taken, since a sprite may be partly off the screen.
        self._marks = np.full((shape[0] + 2 * _SIDE, shape[1] + 2 * _SIDE), _TAKEN, np.uint8)
        self._index = _index(self._inks, self._notes)

    def look(self, runs: np.ndarray) -> None:
        """Take in a frame's foreground."""
        self._marks[_SIDE:-_SIDE, _SIDE:-_SIDE] = 0
        _paint(self._marks, runs)

    def mend(self, things: np.ndarray, learn: bool) -> np.ndarray:
        """The frame's things, with stencils in the place of those that they explain."""
        self._clock += learn
        mended = np.empty(MAX_THINGS, THING)
        memory = (self._inks, self._notes, self._things)
        now = self._clock.item() if learn else 0
        count, new = _mend(things, mended, self._marks, memory, self._index, now)
        if new >= 0:
            self._things["family"][new] = self._family_of(new)
            self._index = _index(self._inks, self._notes)
        return mended[:count]

    def _family_of(self, new: int) -> int:
        """Sprites may share their main ink. One whose inks are otherwise its own gets a family."""
        others = np.setdiff1d(np.flatnonzero(self._notes[:, _SEEN] == _PLACES), new)
        families, own = self._things["family"], self._notes[new, _FAMILY]
        kin = others[self._notes[others, _FAMILY] == own]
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
        for name, array in self.state().items():
            array[:] = state[name]
        self._index = _index(self._inks, self._notes)


@njit(cache=True)
def _paint(marks: np.ndarray, runs: np.ndarray) -> None:
    for n in range(len(runs)):
        for x in range(runs[n, 2], runs[n, 3] + 1):
            marks[runs[n, 1] + _SIDE, x + _SIDE] = runs[n, 0] + 1


@njit(cache=True)
def _patch(marks: np.ndarray, y: int, x: int) -> int:
    """The 3 × 3 marks around a pixel as one number, or 0 if they have under three inks."""
    key = seen = 0
    for row in range(y - 1, y + 2):
        for column in range(x - 1, x + 2):
            mark = np.int64(marks[row, column] & 31)
            key, seen = key << 5 | mark, seen | 1 << mark
    seen &= (1 << 31) - 2
    seen &= seen - 1
    return key if seen & seen - 1 else 0


@njit(cache=True)
def _bucket(number: int) -> int:
    return np.int64(np.uint64(number) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _BITS))


def _index(inks: np.ndarray, notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stencils' patches by bucket, as rows of (bucket, patch, slot, y, x), and their starts."""
    entries = sorted(
        (_bucket(patch), patch, slot, y, x)
        for slot in np.flatnonzero(notes[:, _SEEN] == _PLACES).tolist()
        for y in range(1, notes[slot, _HEIGHT] - 1)
        for x in range(1, notes[slot, _WIDTH] - 1)
        if (patch := _patch(inks[slot], y, x))
    )
    table = np.array(entries, np.int64).reshape(-1, 5)
    return table, np.searchsorted(table[:, 0], np.arange(2**_BITS + 1))


@njit(cache=True)
def _compare(
    marks: np.ndarray, inks: np.ndarray, notes: np.ndarray, slot: int, y: int, x: int
) -> tuple[int, int]:
    """How many of a stencil's pixels agree with the marks at a place, and how many are taken."""
    agree = taken = np.uint16(0)
    for row in range(notes[slot, _HEIGHT]):
        for column in range(_SIDE):  # a fixed length compiles to vector instructions
            ink, mark = inks[slot, row, column], marks[np.uint64(y + row), np.uint64(x + column)]
            agree = np.uint16(agree + np.uint16((ink != 0) & (mark == ink)))
            taken = np.uint16(taken + np.uint16((ink != 0) & (mark == _TAKEN)))
    return np.int64(agree), np.int64(taken)


@njit(cache=True)
def _take(
    marks: np.ndarray, inks: np.ndarray, notes: np.ndarray, slot: int, y: int, x: int
) -> None:
    for row in range(notes[slot, _HEIGHT]):
        for column in range(_SIDE):
            taken = np.uint8(_TAKEN * (inks[slot, row, column] != 0))
            marks[np.uint64(y + row), np.uint64(x + column)] |= taken


@njit(cache=True)
def _unexplained(marks: np.ndarray, things: np.ndarray, i: int) -> int:
    """The foreground's pixels in a thing's box that no stencil has taken."""
    thing, count = things[i], 0
    for y in range(thing.y + _SIDE, thing.y + _SIDE + thing.height):
        for x in range(thing.x + _SIDE, thing.x + _SIDE + thing.width):
            count += 0 < marks[np.uint64(y), np.uint64(x)] < _TAKEN
    return count


@njit(cache=True)
def _equal(
    marks: np.ndarray, inks: np.ndarray, notes: np.ndarray, things: np.ndarray, i: int, pixels: int
) -> int:
    """The slot that a thing looks like, or -1. A stencil goes before a look on trial."""
    thing, found = things[i], -1
    for slot in range(_SLOTS):
        if notes[slot, _WIDTH] != thing.width or notes[slot, _HEIGHT] != thing.height:
            continue
        if notes[slot, _FAMILY] != thing.family:
            continue
        agree, _ = _compare(marks, inks, notes, slot, thing.y + _SIDE, thing.x + _SIDE)
        if agree >= _WHOLE * max(pixels, notes[slot, _PIXELS]):
            if notes[slot, _SEEN] == _PLACES:
                return slot
            found = slot
    return found


@njit(cache=True)
def _guesses(
    marks: np.ndarray, inks: np.ndarray, notes: np.ndarray, index: tuple[np.ndarray, np.ndarray]
) -> np.ndarray:
    """(n, 3): the slot, y and x of the stencils that the marks' patches vote for, best first."""
    patches, starts = index
    ballots = np.zeros((2**_BITS, 2), np.int32)  # a guess and its votes; a clash starts them anew
    guesses, shares = np.empty((_MAX_GUESSES + 1, 3), np.int64), np.empty(_MAX_GUESSES + 1)
    n = 0
    for y in range(_SIDE, len(marks) - _SIDE):
        for x in range(_SIDE + y % 2, marks.shape[1] - _SIDE, 2):
            patch = _patch(marks, y, x) if 0 < marks[np.uint64(y), np.uint64(x)] < _TAKEN else 0
            if not patch:
                continue
            for at in range(starts[_bucket(patch)], starts[_bucket(patch) + 1]):
                if patches[at, 1] != patch:
                    continue
                slot, top, left = patches[at, 2], y - patches[at, 3], x - patches[at, 4]
                guess = slot << 20 | top << 10 | left
                box = _bucket(guess)
                votes = 1 + ballots[box, 1] * (ballots[box, 0] == guess)
                ballots[box, 0], ballots[box, 1] = guess, votes
                if votes != 1 + notes[slot, _PIXELS] // _PIXELS_A_VOTE:
                    continue
                share = _compare(marks, inks, notes, slot, top, left)[0] / notes[slot, _PIXELS]
                place = n
                while place and shares[place - 1] < share:
                    shares[place] = shares[place - 1]
                    for column in range(3):
                        guesses[place, column] = guesses[place - 1, column]
                    place -= 1
                guesses[place, 0], guesses[place, 1], guesses[place, 2] = slot, top, left
                shares[place], n = share, min(n + (share >= _IN_VIEW), _MAX_GUESSES)
    return guesses[:n]


@njit(cache=True)
def _on_screen(start: int, length: int, side: int) -> tuple[int, int]:
    """The part of a span of the marks that is in the picture: its start there, and its length."""
    first = max(start, _SIDE)
    return first - _SIDE, min(start + length, side - _SIDE) - first


@njit(cache=True)
def _mend(
    things: np.ndarray,
    mended: np.ndarray,
    marks: np.ndarray,
    memory: tuple[np.ndarray, ...],
    index: tuple[np.ndarray, np.ndarray],
    now: int,
) -> tuple[int, int]:
    """Fill in `mended`. Returns their number, and the slot of a new stencil or -1.

    It learns unless `now` is 0.
    """
    inks, notes, records = memory
    pixels, slots = np.empty(len(things), np.int64), np.empty(len(things), np.int64)
    whole = np.empty(len(things), np.bool_)
    for i in range(len(things)):
        pixels[i] = _unexplained(marks, things, i)
        slots[i] = _equal(marks, inks, notes, things, i, pixels[i])
        whole[i] = slots[i] >= 0 and notes[slots[i], _SEEN] == _PLACES
    original = marks.copy()
    n = 0
    for i in range(len(things)):
        if whole[i]:
            _take(marks, inks, notes, slots[i], things[i].y + _SIDE, things[i].x + _SIDE)
            mended[n] = things[i]
            mended[n].family = records[slots[i]].family
            n += 1

    guesses = _guesses(marks, inks, notes, index)
    for _ in range(2):  # what is under a sprite may agree better than that sprite does
        for slot, y, x in guesses:
            agree, taken = _compare(marks, inks, notes, slot, y, x)
            least = max(_IN_VIEW * notes[slot, _PIXELS], _FITS * (notes[slot, _PIXELS] - taken))
            if agree >= max(least, _FEWEST) and n < MAX_THINGS:
                _take(marks, inks, notes, slot, y, x)
                mended[n] = records[slot]
                thing = mended[n]
                thing.y, thing.height = _on_screen(y, thing.height, marks.shape[0])
                thing.x, thing.width = _on_screen(x, thing.width, marks.shape[1])
                n += 1

    new = -1
    for i in range(len(things)):
        left = 0 if whole[i] else _unexplained(marks, things, i)
        if left > _LEFT * pixels[i] and n < MAX_THINGS:
            mended[n], n = things[i], n + 1
        if now and new < 0 and left > (1 - _WHOLE) * pixels[i]:
            new = _note(original, memory, things, i, slots[i], now)
    return n, new


@njit(cache=True)
def _note(
    marks: np.ndarray,
    memory: tuple[np.ndarray, ...],
    things: np.ndarray,
    i: int,
    slot: int,
    now: int,
) -> int:
    """Count a thing for the look in `slot`, or put it on trial. Returns a new stencil, or -1."""
    inks, notes, records = memory
    thing = things[i]
    stalest, earliest, stencils = 0, np.inf, 0
    for other in range(_SLOTS):
        deadline = notes[other, _WHEN] + _PATIENCE * notes[other, _SEEN]
        if notes[other, _SEEN] == _PLACES:
            stencils += 1
        elif deadline < earliest:
            stalest, earliest = other, deadline
    if max(thing.width, thing.height) > _SIDE or stencils == _SLOTS - _ON_TRIAL:
        return -1
    if slot < 0:
        slot = stalest
        inks[slot], notes[slot], records[slot] = 0, 0, thing
        notes[slot, _FAMILY] = thing.family
        notes[slot, _WIDTH], notes[slot, _HEIGHT] = thing.width, thing.height
        for y in range(thing.height):
            for x in range(thing.width):
                inks[slot, y, x] = marks[thing.y + _SIDE + y, thing.x + _SIDE + x]
                notes[slot, _PIXELS] += inks[slot, y, x] != 0
    else:
        moved = abs(thing.x - notes[slot, _X]) + abs(thing.y - notes[slot, _Y])
        if moved < _APART:
            return -1
    notes[slot, _SEEN] += 1
    notes[slot, _X], notes[slot, _Y], notes[slot, _WHEN] = thing.x, thing.y, now
    return slot if notes[slot, _SEEN] == _PLACES else -1
