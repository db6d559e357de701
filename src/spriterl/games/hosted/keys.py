"""A hosted game's actions, as the names of the keys that are held. Nothing here needs pygame.

A key has SDL's name in lower case, a button is "mouse1" to "mouse3", and a place is "mouse@X,Y".
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest

BUTTONS = {"mouse1": 1, "mouse2": 2, "mouse3": 3}
EVERY_PLACE = "mouse"
"""This stands for each place of a grid in turn."""
NUDGE = ":1"
"""This ends the name of an action that lasts for a single frame."""
PLACE = re.compile(r"mouse@(\d+),(\d+)")
_DOWN, _UP = 3, 9  # the frames of a tap
_NO_KEY = ("", "none", "nokey", "noop")
_OTHER_NAMES = {
    "enter": "return",
    "esc": "escape",
    "spacebar": "space",
    "shift": "left shift",
    "ctrl": "left ctrl",
    "alt": "left alt",
    "click": "mouse1",
} | {f"{way}arrow": way for way in ("left", "right", "up", "down")}


class Held(frozenset[str]):
    """These are the keys, the buttons and the mouse's place of one action."""

    @property
    def buttons(self) -> list[int]:
        return sorted(BUTTONS[name] for name in self if name in BUTTONS)

    @property
    def place(self) -> tuple[int, int] | None:
        found = next(filter(None, map(PLACE.fullmatch, self)), None)
        return (int(found[1]), int(found[2])) if found else None


class KeyNames:
    """This reads the keys of one kind of game as people type them."""

    def __init__(
        self, keys: Collection[str], aliases: Mapping[str, str], mouse: bool = True
    ) -> None:
        self._keys, self._has_mouse = keys, mouse
        known = [*keys, *((*BUTTONS, EVERY_PLACE) if mouse else ())]
        self._folded = {fold(name): name for name in known if fold(name)}
        self._folded |= {fold(alias): name for alias, name in aliases.items()}
        self._folded |= {alias: name for alias, name in _OTHER_NAMES.items() if name in known}

    def name(self, typed: str) -> str:
        text = typed.strip().lower()
        if text in self._keys:
            return text
        place = text.replace(" ", "")
        if self._has_mouse and PLACE.fullmatch(place):
            return place
        text = fold(text.removeprefix("pygame.").removeprefix("k_"))
        if text not in self._folded:
            likeliest = self._folded[nearest(text, self._folded)]
            raise SpriterlError(f"unknown key {typed!r}; did you mean {likeliest!r}?")
        return self._folded[text]

    def action(self, typed: str) -> Held:
        """Read the keys of "", "left" or "left+space"."""
        parts = re.split(r"\+(?!\])", typed)  # the keypad's plus is "[+]"
        return Held(self.name(part) for part in parts if part.strip().lower() not in _NO_KEY)


class Stroke(NamedTuple):
    """An action that is held for both so many frames and so many seconds."""

    action: str
    frames: int
    seconds: float = 0


def strokes(tap: str) -> list[Stroke]:
    """Spell out an item of game.start: "return", a pause such as "0.5s", or a timed "return:1"."""
    if re.fullmatch(r"\d+(\.\d+)?s", tap):
        return [Stroke("", 0, float(tap[:-1]))]
    if timed := re.fullmatch(r"(.+):\s*(\d{1,4})", tap):
        return [Stroke(timed[1], int(timed[2])), Stroke("", 1)]
    return [Stroke(tap, _DOWN), Stroke("", _UP)]


def spelt(keys: Iterable[str]) -> str:
    """Write an action as a user types it, such as "left+space"."""
    return "+".join(sorted({"+": "plus", ",": "comma"}.get(key, key) for key in keys))


def listed(typed: str) -> list[str]:
    """Split "left,right,mouse@10,20+mouse1", which may stand in brackets and quotes."""
    typed = typed.strip()
    if re.fullmatch(r"\[.{2,}\]|\(.*\)", typed) and typed.count("[") < 2:
        typed = typed[1:-1]
    items = re.findall(r",((?:@ *\d+ *,|[^,])*)", "," + typed)
    return [re.sub(r"""^(["'])(.*)\1$""", r"\2", item.strip()) for item in items]


def actions(chosen: Iterable[Held], grid: tuple[int, int], size: tuple[int, int]) -> list[Held]:
    """List no key, and then the chosen actions. A place is the middle of a cell of the grid."""
    (columns, rows), (width, height) = grid, size
    places = [
        f"mouse@{(2 * x + 1) * width // (2 * columns)},{(2 * y + 1) * height // (2 * rows)}"
        for y in range(rows)
        for x in range(columns)
    ]
    found = [Held()]
    for keys in chosen:
        rest = keys - {EVERY_PLACE}
        found += [Held(rest | {place}) for place in places] if EVERY_PLACE in keys else [keys]
    return list(dict.fromkeys(found))


def sides(text: str) -> tuple[int, int]:
    across, down = text.split("x")
    return int(across), int(down)


def grid(mouse: str, size: tuple[int, int]) -> tuple[int, int]:
    """Return columns and rows. A bare number gets the cells that are nearest to squares."""
    if "x" in mouse:
        return sides(mouse)
    count = int(mouse)
    grids = [(count // rows, rows) for rows in range(1, count + 1) if count % rows == 0]
    shapes = {g: size[0] * g[1] / (size[1] * g[0]) for g in grids}
    return min(grids, key=lambda g: max(shapes[g], 1 / shapes[g]), default=(0, 0))
