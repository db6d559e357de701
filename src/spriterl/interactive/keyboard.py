"""From the keys that a person presses to a game's actions."""

import math
import re
import string
from collections.abc import Iterable, Sequence

from spriterl.core.interfaces import Game
from spriterl.games.hosted.keys import by_hand

Place = tuple[float, float]

_POINTER = "mouse@"
_WORDS = "up|down|left|right|fire"
_IDLE = ("noop", "none", "nokey", "nothing", "donothing", "stay", "idle", "wait")


def keys_of(game: Game) -> list[frozenset[str] | None]:
    """The game's own keys, or else arrows by its actions' names, then digits and letters."""
    if game.action_keys:
        return list(game.action_keys)
    spare = dict(enumerate(string.digits + string.ascii_lowercase))
    keys: list[frozenset[str] | None] = []
    for action, name in enumerate(game.action_names):
        name = re.sub(r"^(move|go|turn)|[\W_]", "", name.lower())
        named = frozenset(w.replace("fire", "space") for w in re.findall(_WORDS, name))
        if (name in _IDLE or re.fullmatch(f"({_WORDS})+", name)) and named not in keys:
            keys.append(named)
        else:
            keys.append(frozenset([spare[action]]) if action in spare else None)
    return keys


class Keyboard:
    """Each press counts for one decision at least, in its turn, however short it was."""

    def __init__(self, keys: Sequence[frozenset[str] | None]) -> None:
        self._actions = {keys.index(held): _split(held) for held in keys if held is not None}
        self.used = frozenset[str]().union(*(held for held, _ in self._actions.values()))
        self.points = any(place for _, place in self._actions.values())
        """Whether some action has a place for the mouse."""
        self._held: list[str] = []  # the newest first
        self._owed: list[str] = []  # presses that no action has served yet, the oldest first
        self._last = frozenset[str]()

    @property
    def busy(self) -> bool:
        return bool(self._held or self._owed)

    def hear(self, key: str, down: bool) -> None:
        if key in self.used:
            others = [other for other in self._held if other != key]
            self._held = [key, *others] if down else others
            if down and key not in self._owed:
                self._owed.append(key)

    def forget_taps(self) -> None:
        self._owed.clear()

    def action(self, pointer: Place = (0, 0), moving: bool = False) -> int | None:
        """The next decision's action, or None if the game has none for the keys that are held."""
        again = self._last.intersection(self._owed)  # the game must first see them released
        wanted = [key for key in dict.fromkeys(self._owed + self._held) if key not in again]

        def fit(action: int) -> tuple[list[bool], float]:
            held, place = self._actions[action]
            placeless = math.inf if moving else -1  # last while the mouse moves, and else first
            distance = math.dist(place, pointer) if place else placeless
            return [key in held for key in wanted], -distance

        able = [action for action, (held, _) in self._actions.items() if held <= set(wanted)]
        action = max(able, key=fit, default=None)
        self._last = frozenset() if action is None else self._actions[action][0]
        self._owed = [key for key in self._owed if key not in {*self._last, *wanted[:1]}]
        return action

    def exactly(self, keys: Iterable[str]) -> int | None:
        """The action that holds just these keys, with the nearest place for the mouse."""
        held, pointer = _split(keys)
        distances = {
            action: math.dist(place, pointer) if place and pointer else 0
            for action, (own, place) in self._actions.items()
            if own == held and bool(place) == bool(pointer)
        }
        return min(distances, key=distances.__getitem__, default=None)

    def legend(self, names: Sequence[str]) -> str:
        """Such as "left, right, 2 (brake)". Actions that join keys which work alone are implied."""
        actions = {held: action for action, (held, _) in reversed(self._actions.items())}
        words = []
        for held, action in sorted(actions.items(), key=lambda item: item[1]):
            if len(held) == 1 or not all(frozenset([key]) in actions for key in held):
                keys, name = "+".join(sorted(held)), names[action]
                plain = all(key in name.lower() for key in held)
                words.append(keys if plain else f"{keys} ({name})")
        lost = len(names) - len(self._actions)
        if self.points:
            words.append("the mouse")
        if lost:
            words.append(f"no key for {lost} more actions")
        return ", ".join(words)


def _split(keys: Iterable[str]) -> tuple[frozenset[str], Place | None]:
    """The keys and buttons, and the mouse's place."""
    held, place = set(), None
    for key in keys:
        if match := re.fullmatch(_POINTER + r"(-?[\d.]+), ?(-?[\d.]+)", key):
            place = float(match[1]), float(match[2])
        else:
            held.add(by_hand(key))
    return frozenset(held), place
