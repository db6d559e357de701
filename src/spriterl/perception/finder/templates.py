"""Sprites that overlap are taken apart by their remembered pixels.

A *template* is the inks of a detection that has looked the same in several places. A detection that
equals one is whole. The rest of the foreground is peeled, top sprite first: a template fits where
it agrees with all that the sprites above it leave in view. Only textured sprites can be found so.
"""

from typing import Any

import numpy as np

from spriterl.core.kernels import kernel, leaf
from spriterl.core.state import State
from spriterl.perception.finder import template_search as search
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS
from spriterl.perception.finder.inks import INKS, RGB_INKS
from spriterl.perception.finder.statistics_buffer import FRAMES, LOOKS, MARKS, Buffer
from spriterl.perception.finder.template_search import IN_VIEW, PLACES, SIDE, SLOT, TAKEN

_SLOTS = 192
_ON_TRIAL = 64  # slots that always stay free for new looks
_APART = 8  # pixels, between two places
_PATIENCE = 500  # frames that a look on trial is given for each of its places
_WHOLE, _FITS = 0.9, 0.8  # of the pixels agree
_KIN = 0.65  # of the inks are shared, within a family
_FEWEST = 12  # pixels of a template must show
_LEFT = 0.25  # of a detection's pixels: with no more unexplained, its templates replace it
_EVERY, _ENOUGH = 4, 32  # looks are collected from one frame in 4, until there are 32


class Templates:
    """Each slot has a look's marks in `inks`, the detection that it was cut from, and a SLOT."""

    def __init__(self) -> None:
        self._inks = np.zeros((_SLOTS, SIDE, SIDE), np.uint8)
        self._sources = np.zeros(_SLOTS, DETECTION)
        self._table = np.zeros(_SLOTS, SLOT)
        self._clock = np.zeros(1, np.int64)
        self._index = search.patch_index(self._inks, self._table)

    def separate(self, found: np.ndarray, count: int, marks: np.ndarray, buffer: Buffer) -> int:
        """Put templates in the place of the detections that they explain; return the new count."""
        arrays = (self._inks, self._table, self._sources)
        return _separate(found[:count].copy(), found, marks, arrays, self._index, tuple(buffer))

    def merge(self, statistics: State) -> None:
        self._clock += statistics["frames"]
        if "looks" not in statistics:
            return
        looks, marks = statistics["looks"].copy().view(DETECTION), statistics["marks"].copy()
        arrays = (self._inks, self._table, self._sources)
        while len(looks):
            new, done, read = _learn(looks, marks, arrays, self._clock.item())
            looks, marks = looks[done:], marks[read:]
            if new >= 0:
                self._sources["family"][new] = self._family_of(new)
                self._index = search.patch_index(self._inks, self._table)

    def _family_of(self, new: int) -> int:
        """Sprites may share their main ink. One whose inks are otherwise its own gets a family."""
        others = np.setdiff1d(np.flatnonzero(self._table["seen"] == PLACES), new)
        families, own = self._sources["family"], self._table["family"][new]
        kin = others[self._table["family"][others] == own]
        if not len(kin):
            return int(own)
        counts = np.array([np.bincount(self._inks[s].ravel(), minlength=INKS) for s in (new, *kin)])
        shares = counts[:, 1:] / counts[:, 1:].sum(1, keepdims=True)
        likeness = np.minimum(shares[0], shares[1:]).sum(1)
        spare = max(families[others].max() + 1, RGB_INKS)
        apart = likeness.max() < _KIN and spare < INKS
        return int(spare if apart else families[kin[likeness.argmax()]])

    def state(self) -> State:
        sources, table = self._sources.view(np.uint8), self._table.view(np.int64).reshape(-1, 8)
        return {"inks": self._inks, "things": sources, "notes": table, "clock": self._clock}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]
        self._index = search.patch_index(self._inks, self._table)


@leaf
def _unexplained(marks: np.ndarray, own: Any) -> int:
    """Count the foreground's pixels in a detection's box that no template has taken."""
    count = 0
    for y in range(own.y + SIDE, own.y + SIDE + own.height):
        for x in range(own.x + SIDE, own.x + SIDE + own.width):
            count += 0 < marks[np.uint64(y), np.uint64(x)] < TAKEN
    return count


@leaf
def _equal(
    marks: np.ndarray, inks: np.ndarray, table: np.ndarray, own: Any, pixels: int, y: int, x: int
) -> int:
    """Return the slot that a detection at (y, x) of the marks looks like, or -1. Templates lead."""
    found = -1
    for slot in range(_SLOTS):
        if table[slot].width != own.width or table[slot].height != own.height:
            continue
        if table[slot].family != own.family:
            continue
        agree, _ = search.compare(marks, inks, table, slot, y, x)
        if agree >= _WHOLE * max(pixels, table[slot].pixels):
            if table[slot].seen == PLACES:
                return slot
            found = slot
    return found


@leaf
def _on_screen(start: int, length: int, side: int) -> tuple[int, int]:
    """Return the start and the length, in the picture, of a span of the marks."""
    first = max(start, SIDE)
    return first - SIDE, min(start + length, side - SIDE) - first


@kernel
def _separate(
    detections: np.ndarray,
    out: np.ndarray,
    marks: np.ndarray,
    arrays: tuple[np.ndarray, ...],
    index: tuple[np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, ...],
) -> int:
    """Fill in `out`, and count them."""
    inks, table, sources = arrays
    pixels, slots = np.empty(len(detections), np.int64), np.empty(len(detections), np.int64)
    whole = np.empty(len(detections), np.bool_)
    for i in range(len(detections)):
        pixels[i] = _unexplained(marks, detections[i])
        y, x = detections[i].y + SIDE, detections[i].x + SIDE
        slots[i] = _equal(marks, inks, table, detections[i], pixels[i], y, x)
        whole[i] = slots[i] >= 0 and table[slots[i]].seen == PLACES
    buffer = Buffer(*lists)
    used = buffer.used
    collecting = used[FRAMES] % _EVERY == 0 and used[LOOKS] < min(_ENOUGH, len(buffer.looks))
    collecting = collecting and _has_room(table)
    used[FRAMES] += len(buffer.looks) > 0
    original = marks.copy() if collecting else marks
    n = 0
    for i in range(len(detections)):
        if whole[i]:
            y, x = detections[i].y + SIDE, detections[i].x + SIDE
            search.take(marks, inks, table, slots[i], y, x)
            out[n] = detections[i]
            out[n].family = sources[slots[i]].family
            n += 1

    guesses = search.likely_places(marks, inks, table, index)
    for _ in range(2):  # what is under a sprite may agree better than that sprite does
        for slot, y, x in guesses:
            agree, taken = search.compare(marks, inks, table, slot, y, x)
            least = max(IN_VIEW * table[slot].pixels, _FITS * (table[slot].pixels - taken))
            if agree >= max(least, _FEWEST) and n < MAX_DETECTIONS:
                search.take(marks, inks, table, slot, y, x)
                out[n] = sources[slot]
                own = out[n]
                own.y, own.height = _on_screen(y, own.height, marks.shape[0])
                own.x, own.width = _on_screen(x, own.width, marks.shape[1])
                n += 1

    for i in range(len(detections)):
        left = 0 if whole[i] else _unexplained(marks, detections[i])
        if left > _LEFT * pixels[i] and n < MAX_DETECTIONS:
            out[n], n = detections[i], n + 1
        novel = collecting and left > (1 - _WHOLE) * pixels[i]
        if novel and _is_novel(table, detections[i], slots[i]):
            own = buffer.looks[used[LOOKS]] = detections[i]
            used[LOOKS] += 1
            for y in range(own.y + SIDE, own.y + SIDE + own.height):
                for x in range(own.x + SIDE, own.x + SIDE + own.width):
                    buffer.marks[used[MARKS]] = original[y, x]
                    used[MARKS] += 1
    return n


@leaf
def _has_room(table: np.ndarray) -> bool:
    templates = 0
    for slot in range(_SLOTS):
        templates += table[slot].seen == PLACES
    return templates < _SLOTS - _ON_TRIAL


@leaf
def _is_novel(table: np.ndarray, own: Any, slot: int) -> bool:
    """Tell if a detection is a new look that fits a slot, or a look on trial in a new place."""
    if slot < 0:
        return bool(max(own.width, own.height) <= SIDE)
    moved = abs(own.x - table[slot].x) + abs(own.y - table[slot].y)
    return bool(table[slot].seen < PLACES and moved >= _APART)


@kernel
def _learn(
    looks: np.ndarray, marks: np.ndarray, arrays: tuple[np.ndarray, ...], now: int
) -> tuple[int, int, int]:
    """Go on until there is a new template. Return its slot or -1, and the looks and marks read."""
    inks, table, _ = arrays
    read = 0
    if not _has_room(table):
        return -1, len(looks), read
    for i in range(len(looks)):
        crop, pixels = np.zeros((SIDE, SIDE), np.uint8), 0
        for y in range(looks[i].height):
            for x in range(looks[i].width):
                crop[y, x] = marks[read]
                pixels += marks[read] != 0
                read += 1
        slot = _equal(crop, inks, table, looks[i], pixels, 0, 0)
        if _is_novel(table, looks[i], slot):
            slot = slot if slot >= 0 else _put_on_trial(arrays, looks[i], crop)
            table[slot].seen += 1
            table[slot].x, table[slot].y, table[slot].when = looks[i].x, looks[i].y, now
            if table[slot].seen == PLACES:
                return slot, i + 1, read
    return -1, len(looks), read


@leaf
def _put_on_trial(arrays: tuple[np.ndarray, ...], own: Any, crop: np.ndarray) -> int:
    """Put a look in the slot of the stalest, and return that slot."""
    inks, table, sources = arrays
    slot, earliest = 0, np.inf
    for other in range(_SLOTS):
        deadline = table[other].when + _PATIENCE * table[other].seen
        if table[other].seen < PLACES and deadline < earliest:
            slot, earliest = other, deadline
    sources[slot] = own
    table[slot].family, table[slot].seen, table[slot].pixels = own.family, 0, 0
    table[slot].width, table[slot].height = own.width, own.height
    for y in range(SIDE):
        for x in range(SIDE):
            inks[slot, y, x] = crop[y, x]
            table[slot].pixels += crop[y, x] != 0
    return slot
