"""The player tracker picks the player from each step's detections, by the player model.

Each track gains credit when it moves as the player would have.
"""

from collections.abc import Iterator, Sequence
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
KNOWN = 100  # steps that show a kind
OTHER = -1.0  # in place of the share of a kind that is known to be something else
PLAY = 4  # pixels about a place that the player keeps
_LIKELY, _CERTAIN = 0.2, 0.8  # shares; with less, a detection needs another reason to be the player
_UNSEEN = 0.03  # added to a share, so that a new look has a chance
_TELLING, _MARKED = 3.0, 2.0  # log odds from inks: the most that count; enough to allow a jump
_FADE, _MOST = 0.92, 6.0  # credit is discounted at each step, and capped so that it can be lost
_REFUTED, _OBEYS, _PROOF = -2.0, 1.0, 3.5  # credits: to lose the role; keep it as OTHER; win it
_UNLIKE = 1.0  # the log ratios of widths and of heights, summed, beyond which a size is another
_IN_PLACE, _NEAR = 0.5, 1.5  # distances from the last player, in halves of its size and a margin
_FLICKER, _LINGER = 2, 6  # steps that a player misses: before it may jump; before it is lost
_MERGED_AREA, _ANCHORED_AREA = 2.2, 1.4  # times the usual: a larger box has something else in it
# These weigh the evidence for a detection, against the log of its kind's share.
_BY_CREDIT, _BY_CONTINUITY, _BY_RAIL, _BY_TRAVEL, _BY_SIZE_IF_PROVEN = 0.6, 1.5, 2, 0.5, 0.3
_LAG, _WIDTH, _HEIGHT, _ANCHOR_X, _ANCHOR_Y, _RAIL_X, _RAIL_Y = range(7)
_ACTION, _MERGED = range(2)
_TRACK, _CREDIT, _DX, _DY = range(4)


class PlayerModel(NamedTuple):
    """This is what is known of a game's player. With no shares, there is none.

    shares  (MAX_KINDS,): of the steps that show a kind and the player, those in which it was that
    odds    (MAX_ACTIONS, 2, 27): the log odds that an action gives a `move_class` on each axis
    inks    (INK_BITS, 2): log odds against its look-alikes, for lacking an ink and for having it
    traits  the steps by which it lags; its size; the anchor, where a camera keeps its centre; and
            the rail, a column or row that it never leaves. A place is -1 if there is none.
    jumps   one flag: whether it goes straight to a place that the action names, as at a pointer
    """

    shares: np.ndarray
    odds: np.ndarray
    inks: np.ndarray
    traits: np.ndarray
    jumps: np.ndarray

    @classmethod
    def blank(cls) -> "PlayerModel":
        shapes = (MAX_KINDS,), (MAX_ACTIONS, 2, 27), (INK_BITS, 2)
        shares, odds, inks = (np.zeros(shape, np.float32) for shape in shapes)
        return cls(shares, odds, inks, np.array([0, 8, 12, -1, -1, -1, -1]), np.zeros(1, bool))

    @property
    def size(self) -> tuple[int, int]:
        return self.traits.item(_WIDTH), self.traits.item(_HEIGHT)

    @property
    def is_anchored(self) -> bool:
        """Tell if a camera keeps the player in one place on the screen."""
        return bool(self.traits[_ANCHOR_X] >= 0)

    def merge(self, statistics: State) -> None:
        """A look that random play seldom showed becomes the player's, as it proves itself."""
        if "proofs" in statistics:
            proved, beside = statistics["proofs"].T
            shares = (KNOWN * self.shares + proved) / (KNOWN + proved + beside)
            np.copyto(self.shares, shares, "unsafe", (self.shares >= 0) & (proved + beside > 0))

    def restore(self, state: State) -> None:
        for name, array in self._asdict().items():
            array[:] = state.get(name, False) if name == "jumps" else state[name]


class PlayerTracker:
    """This follows the player through one episode.

    proofs  (MAX_KINDS, 2): it adds how often a doubtful kind proved to be the player, and how often
            the kind showed beside the player
    """

    def __init__(self, model: PlayerModel, proofs: np.ndarray) -> None:
        self.model, self._arrays, self._proofs = model, tuple(model)[:-1], proofs
        self._jumps = model.jumps.item()
        self._shown = np.zeros(MAX_DETECTIONS + 2, DETECTION)  # the last is the player as last seen
        self._credits = np.zeros((2, MAX_DETECTIONS + 1, 4), np.float32)
        self._last = np.array([-1, 0])  # the last action, and steps since a merge

    def locate(self, detections: np.ndarray, action: int) -> tuple[np.ndarray, int]:
        """Return the detections, with the player added if it is assumed, and its index or -1."""
        if self._jumps:  # the finder takes its jumps for flicker, and carries on the places it left
            left = (detections["missed"] > 0) & (self.model.shares[detections["kind"]] > _LIKELY)
            detections = detections[~left]
        count, player = _locate(
            detections, action, self._arrays, self._shown, self._credits, self._last, self._proofs
        )
        return self._shown[:count], player

    def state(self) -> State:
        player = self._shown[-1:].view(np.uint8)
        return {"player": player, "credits": self._credits[0], "last": self._last}

    def restore(self, state: State) -> None:
        for name, array in self.state().items():
            array[:] = state[name]


def followed(
    model: PlayerModel, steps: Sequence[np.ndarray], actions: np.ndarray
) -> Iterator[tuple[np.ndarray, int]]:
    """Yield what `locate` gives at each step. An action of -1 starts an episode."""
    proofs = np.zeros((MAX_KINDS, 2), np.int64)
    for t, action in enumerate(actions.tolist()):
        if t == 0 or action < 0:
            tracker = PlayerTracker(model, proofs)
        yield tracker.locate(steps[t], action)


@leaf
def move_class(before: Any, now: Any) -> Any:
    """Number a move on one axis by the signs of the last velocity, of this one and the change."""
    return 13 + 9 * np.sign(before) + 3 * np.sign(now) + np.sign(now - before)


@leaf
def _credit(detections: np.ndarray, odds: np.ndarray, acted: bool, credits: np.ndarray) -> None:
    """Bring credits[0] up to date: a row for each detection, and then one of track 0."""
    old, new = credits[0], credits[1]
    for i in range(len(detections)):
        one, j = detections[i], 0
        while old[j, _TRACK] and old[j, _TRACK] != one.track:
            j += 1
        credit = _FADE * old[j, _CREDIT] if old[j, _TRACK] else 0.0
        if acted and old[j, _TRACK] and not one.missed:
            across, down = move_class(old[j, _DX], one.dx), move_class(old[j, _DY], one.dy)
            credit += odds[0, int(across)] + odds[1, int(down)]
        new[i, _TRACK], new[i, _CREDIT] = one.track, min(max(credit, -_MOST / 2), _MOST)
        new[i, _DX], new[i, _DY] = one.dx, one.dy
    for i in range(len(detections)):
        for column in range(4):
            old[i, column] = new[i, column]
    old[len(detections), _TRACK] = 0


@leaf
def _likeness(inks: int, odds: np.ndarray) -> float:
    if not inks:  # as a grid's cells and true objects have
        return 0.0
    total = 0.0
    for bit in range(INK_BITS):
        total += odds[bit, inks >> bit & 1]
    return min(max(total, -_TELLING), _TELLING)


@leaf
def _is_anchored(last: Any, traits: np.ndarray) -> bool:
    """Tell if the last player is at its anchor. One that has not been seen yet is put there."""
    x, y, width, height = traits[_ANCHOR_X], traits[_ANCHOR_Y], traits[_WIDTH], traits[_HEIGHT]
    if x >= 0 and not last.width:
        last.x, last.y = x - width // 2, y - height // 2
        last.width, last.height, last.lean, last.growth = width, height, 4, 4
    across, down = abs(last.x + last.width // 2 - x), abs(last.y + last.height // 2 - y)
    return bool(x >= 0 and across <= (width + PLAY) // 2 and down <= (height + PLAY) // 2)


@leaf
def _on_rail(one: Any, traits: np.ndarray) -> bool:
    across = traits[_RAIL_X] >= 0 and abs(one.x + one.width // 2 - traits[_RAIL_X]) <= PLAY
    down = traits[_RAIL_Y] >= 0 and abs(one.y + one.height // 2 - traits[_RAIL_Y]) <= PLAY
    return bool(across or down)


@leaf
def _score(one: Any, last: Any, credit: float, anchored: bool, model: Any) -> float:
    """Weigh the evidence that a detection is the player. It is -inf where it cannot be."""
    shares, _, inks, traits = model
    share, width, height = shares[one.kind], traits[_WIDTH], traits[_HEIGHT]
    unlike = abs(np.log((one.width + 2) / (width + 2)))
    unlike += abs(np.log((one.height + 2) / (height + 2)))
    if not one.known and unlike > _UNLIKE:  # its kind is only a guess
        share = min(share, 0)
    across = abs(2 * (one.x - last.x) + one.width - last.width) / (width + 2 * PLAY)
    down = abs(2 * (one.y - last.y) + one.height - last.height) / (height + 2 * PLAY)
    near = last.width > 0 and max(across, down) < _NEAR
    same, proven = one.track == last.track, credit > _PROOF
    if share == OTHER:
        possible = (same and (credit > _OBEYS or one.family == last.family)) or (proven and near)
    else:
        leeway = 2 * _UNLIKE if max(across, down) < _IN_PLACE else _UNLIKE
        heir = near and unlike < leeway and last.missed <= _LINGER
        possible = share > _LIKELY or (same and credit > _REFUTED) or heir or proven
    if not possible:
        return -np.inf
    likeness = _likeness(np.int64(one.inks), inks)
    if not (near or proven or likeness > _MARKED or (same and not anchored)):  # it is a jump
        certain, vacant = share > _CERTAIN, not last.track or last.missed > _FLICKER
        if not ((certain and vacant) if anchored else (certain or vacant)):
            return -np.inf
    score = np.log(max(share, 0) + _UNSEEN) + _BY_CREDIT * credit + _BY_CONTINUITY * (same + near)
    score += likeness - unlike * (_BY_SIZE_IF_PROVEN if proven else 1)
    score += _BY_RAIL * _on_rail(one, traits)
    return score + (_BY_TRAVEL * one.travelled - (one.missed > 0) - one.display)


@leaf
def _unmerge(player: Any, last: Any, anchored: bool, traits: np.ndarray, steps: int) -> int:
    """Keep the last box's size if the player has merged with something. Count the merge's steps."""
    usual = max(last.width * last.height, traits[_WIDTH] * traits[_HEIGHT])
    largest = usual * (_ANCHORED_AREA if anchored else _MERGED_AREA)
    if not last.width or player.width * player.height <= largest:
        return 0
    if anchored or (not last.missed and steps < _LINGER):
        width, height = min(last.width, player.width), min(last.height, player.height)
        player.x = min(max(last.x, player.x), player.x + player.width - width)
        player.y = min(max(last.y, player.y), player.y + player.height - height)
        player.width, player.height = width, height
    return steps + 1


@leaf
def _locate(
    detections: np.ndarray,
    action: int,
    model: tuple[np.ndarray, ...],
    shown: np.ndarray,
    credits: np.ndarray,
    recent: np.ndarray,
    proofs: np.ndarray,
) -> tuple[int, int]:
    shares, odds, _, traits = model
    cause, recent[_ACTION] = recent[_ACTION] if traits[_LAG] else action, action
    _credit(detections, odds[cause % MAX_ACTIONS], cause >= 0, credits)
    count, last = len(detections), shown[-1]
    anchored, best, most = _is_anchored(last, traits), -1, -np.inf
    for i in range(count):
        shown[i] = detections[i]
        score = _score(detections[i], last, credits[0, i, _CREDIT], anchored, model)
        if score > most:
            best, most = i, score
    if best < 0:
        last.missed, last.dx, last.dy = 1 if anchored else last.missed + 1, 0, 0
        if not last.width or last.missed > _LINGER:
            return count, -1
        shown[count] = last
        return count + 1, count
    player = shown[best]
    recent[_MERGED] = _unmerge(player, last, anchored, traits, recent[_MERGED])
    if credits[0, best, _CREDIT] > _PROOF:
        for one in detections:
            if one.kind != UNKNOWN and 0 <= shares[one.kind] < _CERTAIN:
                proofs[one.kind, 0] += one.track == player.track
                proofs[one.kind, 1] += one.kind != player.kind and shares[one.kind] > 0
    shown[-1] = player
    last.missed = 0
    return count, best
