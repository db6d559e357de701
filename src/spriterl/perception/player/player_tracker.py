"""Following the player through an episode, from revision 2 on.

Each track gains credit when it moves as the player would have. `player` finds the habits.
"""

from typing import Any, NamedTuple

import numpy as np

from spriterl.core.kernels import leaf
from spriterl.core.state import State
from spriterl.perception.finder.detections import (
    DETECTION,
    INK_BITS,
    MAX_DETECTIONS,
    MAX_KINDS,
    UNKNOWN,
)

MAX_ACTIONS = 64  # higher numbers share the rows of lower ones
KNOWN = 100  # moments that show a kind
OTHER = -1.0
PLAY = 4  # pixels about a place that the player keeps
_LIKELY, _CERTAIN = 0.2, 0.8  # shares; with less, a thing needs another reason to be the player
_TELLING = 3.0  # the most that a thing's inks count, as a log of odds
_FADE, _PROOF, _MOST = 0.92, 3.5, 6.0  # of credit
_LINGER = 6  # decisions for which a lost player is assumed to be where it was
_LAG, _WIDTH, _HEIGHT, _ANCHOR_X, _ANCHOR_Y, _RAIL_X, _RAIL_Y = range(7)
_ACTION, _MERGED = range(2)
_TRACK, _CREDIT, _DX, _DY = range(4)


class PlayerModel(NamedTuple):
    """What is known of a game's player. With no shares, there is none."""

    shares: np.ndarray
    """(MAX_KINDS,): of the moments that show a kind and the player, those in which it was that.

    It is OTHER for a kind that is known to be something else.
    """
    odds: np.ndarray
    """(MAX_ACTIONS, 2, 27): how much likelier an action makes a `_move` on each axis, as a log."""
    inks: np.ndarray
    """(INK_BITS, 2): log odds against its look-alikes, for lacking an ink and for having it."""
    traits: np.ndarray
    """The decisions by which it lags; its size; where a camera keeps its centre; and the column
    or the row that it never leaves. A place is -1 if there is none."""

    @classmethod
    def blank(cls) -> "PlayerModel":
        shapes = (MAX_KINDS,), (MAX_ACTIONS, 2, 27), (INK_BITS, 2)
        shares, odds, inks = (np.zeros(shape, np.float32) for shape in shapes)
        return cls(shares, odds, inks, np.array([0, 8, 12, -1, -1, -1, -1]))

    @property
    def size(self) -> tuple[int, int]:
        return self.traits.item(_WIDTH), self.traits.item(_HEIGHT)

    def merge(self, lesson: State) -> None:
        """A look that random play seldom showed becomes the player's, as it proves itself."""
        if "proofs" in lesson:
            proved, beside = lesson["proofs"].T
            shares = (KNOWN * self.shares + proved) / (KNOWN + proved + beside)
            np.copyto(self.shares, shares, "unsafe", (self.shares >= 0) & (proved + beside > 0))

    def restore(self, state: State) -> None:
        for name, array in self._asdict().items():
            array[:] = state[name]


class PlayerTracker:
    """It follows the player through one episode."""

    def __init__(self, habits: PlayerModel) -> None:
        self._habits = tuple(habits)
        self._shown = np.zeros(
            MAX_DETECTIONS + 2, DETECTION
        )  # the last row is the player as last seen
        self._credits = np.zeros((2, MAX_DETECTIONS + 1, 4), np.float32)
        self._last = np.zeros(2, np.int64)  # the last action, and decisions since a merge
        self._proofs = np.zeros((MAX_KINDS, 2), np.int64)
        self.reset()

    def reset(self) -> None:
        self._shown[-1], self._credits[:], self._last[:] = 0, 0, (-1, 0)

    def spot(self, things: np.ndarray, action: int) -> tuple[np.ndarray, int]:
        """The things, with the player added if it is only assumed; and its index, or -1."""
        count, player = _spot(
            things, action, self._habits, self._shown, self._credits, self._last, self._proofs
        )
        return self._shown[:count], player

    def statistics(self) -> State:
        """By doubtful kind: how often it proved to be the player, and showed beside the player."""
        proofs, self._proofs = self._proofs, np.zeros_like(self._proofs)
        return {"proofs": proofs} if proofs.any() else {}

    def state(self) -> State:
        player = self._shown[-1:].view(np.uint8)
        return {"player": player, "credits": self._credits[0], "last": self._last}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]


@leaf
def _move(before: float, now: float) -> int:
    """Along one axis: the signs of the last velocity, of this one, and of the change."""
    return int(13 + 9 * np.sign(before) + 3 * np.sign(now) + np.sign(now - before))


@leaf
def _credit(things: np.ndarray, odds: np.ndarray, acted: bool, credits: np.ndarray) -> None:
    """Bring credits[0] up to date: a row for each thing, and then one of track 0."""
    old, new = credits[0], credits[1]
    for i in range(len(things)):
        thing, j = things[i], 0
        while old[j, _TRACK] and old[j, _TRACK] != thing.track:
            j += 1
        credit = _FADE * old[j, _CREDIT] if old[j, _TRACK] else 0.0
        if acted and old[j, _TRACK] and not thing.missed:
            credit += odds[0, _move(old[j, _DX], thing.dx)] + odds[1, _move(old[j, _DY], thing.dy)]
        new[i, _TRACK], new[i, _CREDIT] = thing.track, min(max(credit, -_MOST / 2), _MOST)
        new[i, _DX], new[i, _DY] = thing.dx, thing.dy
    for i in range(len(things)):
        for column in range(4):
            old[i, column] = new[i, column]
    old[len(things), _TRACK] = 0


@leaf
def _likeness(inks: int, odds: np.ndarray) -> float:
    total = 0.0
    for bit in range(INK_BITS if inks else 0):
        total += odds[bit, inks >> bit & 1]
    return min(max(total, -_TELLING), _TELLING)


@leaf
def _on_rail(thing: Any, traits: np.ndarray) -> bool:
    across = traits[_RAIL_X] >= 0 and abs(thing.x + thing.width // 2 - traits[_RAIL_X]) <= PLAY
    down = traits[_RAIL_Y] >= 0 and abs(thing.y + thing.height // 2 - traits[_RAIL_Y]) <= PLAY
    return bool(across or down)


@leaf
def _narrow(thing: Any, last: Any) -> None:
    """The player has merged with something. Its box is the last one, moved into the new."""
    width, height = min(last.width, thing.width), min(last.height, thing.height)
    thing.x = min(max(last.x, thing.x), thing.x + thing.width - width)
    thing.y = min(max(last.y, thing.y), thing.y + thing.height - height)
    thing.width, thing.height = width, height


@leaf
def _spot(
    things: np.ndarray,
    action: int,
    habits: tuple[np.ndarray, ...],
    shown: np.ndarray,
    credits: np.ndarray,
    recent: np.ndarray,
    proofs: np.ndarray,
) -> tuple[int, int]:
    shares, odds, inks, traits = habits
    cause, recent[_ACTION] = recent[_ACTION] if traits[_LAG] else action, action
    _credit(things, odds[cause % MAX_ACTIONS], cause >= 0, credits)
    last, width, height = shown[len(shown) - 1], traits[_WIDTH], traits[_HEIGHT]
    if not last.width and traits[_ANCHOR_X] >= 0:
        last.x, last.y = traits[_ANCHOR_X] - width // 2, traits[_ANCHOR_Y] - height // 2
        last.width, last.height, last.lean, last.growth = width, height, 4, 4
    anchored = traits[_ANCHOR_X] >= 0
    anchored &= abs(last.x + last.width // 2 - traits[_ANCHOR_X]) <= width // 2 + 2
    anchored &= abs(last.y + last.height // 2 - traits[_ANCHOR_Y]) <= height // 2 + 2
    best, most = -1, -np.inf
    for i in range(len(things)):
        thing = shown[i] = things[i]
        share, credit = shares[thing.kind], credits[0, i, _CREDIT]
        unlike = abs(np.log((thing.width + 2) / (width + 2)))
        unlike += abs(np.log((thing.height + 2) / (height + 2)))
        if not thing.known and unlike > 1:  # its kind is only a guess
            share = min(share, 0)
        across = abs(2 * (thing.x - last.x) + thing.width - last.width) / (width + 8)
        down = abs(2 * (thing.y - last.y) + thing.height - last.height) / (height + 8)
        near = last.width > 0 and max(across, down) < 1.5
        same = thing.track == last.track
        heir = near and unlike < 1 + (max(across, down) < 0.5) and last.missed <= _LINGER
        proven = credit > _PROOF
        if share == OTHER:
            possible = (same and (credit > 1 or thing.family == last.family)) or (proven and near)
        else:
            possible = share > _LIKELY or (same and credit > -2) or heir or proven
        likeness = _likeness(np.int64(thing.inks), inks) if possible else 0.0
        if not (
            near or proven or likeness > 2 or (same and not anchored)
        ):  # a jump needs a good reason
            fresh = not last.track or last.missed > 2
            possible &= (share > _CERTAIN) + fresh > anchored
        if possible:
            score = np.log(max(share, 0) + 0.03) + 0.6 * credit + 1.5 * (same + near)
            score += likeness - unlike * (0.3 if proven else 1)
            score += 2 * _on_rail(thing, traits)
            score += 0.5 * thing.travelled - (thing.missed > 0) - thing.display
            if score > most:
                best, most = i, score
    if best >= 0:
        thing = shown[best]
        usual = max(last.width * last.height, width * height) * (1.4 if anchored else 2.2)
        merged = last.width > 0 and thing.width * thing.height > usual
        recent[_MERGED] = (recent[_MERGED] + 1) * merged
        if merged and (anchored or (not last.missed and recent[_MERGED] <= _LINGER)):
            _narrow(thing, last)
        for other in things[: len(things) * (credits[0, best, _CREDIT] > _PROOF)]:
            kind, own = other.kind, other.track == thing.track
            if kind != UNKNOWN and 0 <= shares[kind] < _CERTAIN:
                proofs[kind, 0] += own
                proofs[kind, 1] += kind != thing.kind and shares[kind] > 0
        shown[len(shown) - 1] = thing
        last.missed = 0
        return len(things), best
    last.missed, last.dx, last.dy = 1 if anchored else last.missed + 1, 0, 0
    if not last.width or last.missed > _LINGER:
        return len(things), -1
    shown[len(things)] = last
    return len(things) + 1, len(things)
