"""A hosted game's actions, as the names of the keys that are held. Nothing here needs pygame.

A key has SDL's name in lower case, a button is "mouse1" to "mouse3", and a place is "mouse@X,Y".
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold, nearest

BUTTONS = {"mouse1": 1, "mouse2": 2, "mouse3": 3}
EVERY_PLACE = "mouse"
"""This stands for each place of a grid in turn."""
NUDGE = ":1"
"""This ends the name of an action that lasts for a single frame."""
PLACE = re.compile(r"mouse@(\d+),(\d+)")
WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
GESTURES = ("tap", *(f"{kind}-{way}" for kind in ("drag", "swap") for way in WAYS))
"""These are as a user names them. `gestures.py` performs them."""
GESTURE = re.compile(r"tap|(?P<kind>drag|swap):(?P<dx>-?\d+),(?P<dy>-?\d+)")
DRAGGING = "dragging"
"""With this, a button that is held at a new place does not click again."""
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
        known = [*keys, *((*BUTTONS, EVERY_PLACE, *GESTURES) if mouse else ())]
        self._folded = {fold(name): name for name in known if fold(name)}
        self._folded |= {fold(alias): name for alias, name in aliases.items()}
        self._folded |= {alias: name for alias, name in _OTHER_NAMES.items() if name in known}

    def name(self, typed: str) -> str:
        text = typed.strip().lower()
        if text in self._keys:
            return text
        place = text.replace(" ", "")
        if self._has_mouse and (PLACE.fullmatch(place) or GESTURE.fullmatch(place)):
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


class Grid(NamedTuple):
    """The middle of each cell is a place of the mouse."""

    columns: int
    rows: int
    area: tuple[int, ...] = ()
    """This is x, y, width and height. By default it is the whole picture."""

    def __str__(self) -> str:
        area = f"@{','.join(map(str, self.area))}" if self.area else ""
        return f"{self.columns}x{self.rows}{area}" if self.columns else "0"


def actions(chosen: Iterable[Held], grid: tuple[Any, ...], size: tuple[int, int]) -> list[Held]:
    """List no key, and then the chosen actions. A drag or a swap leads to the next cell."""
    columns, rows, area = Grid(*grid)
    left, top, width, height = area or (0, 0, *size)
    xs = [left + (2 * x + 1) * width // (2 * columns) for x in range(columns)]
    ys = [top + (2 * y + 1) * height // (2 * rows) for y in range(rows)]
    places = [f"mouse@{max(x, 0)},{max(y, 0)}" for y in ys for x in xs]
    reaches = {
        f"{kind}-{way}": f"{kind}:{dx * (width // columns)},{dy * (height // rows)}"
        for kind in ("drag", "swap")
        for way, (dx, dy) in WAYS.items()
        if places
    }
    found = [Held()]
    for keys in chosen:
        rest = {reaches.get(key, key) for key in keys} - {EVERY_PLACE}
        found += [Held(rest | {place}) for place in places] if EVERY_PLACE in keys else [keys]
    return list(dict.fromkeys(found))


def by_hand(key: str) -> str:
    """Give the key by which a person makes a gesture: a click, or an arrow for the way it goes."""
    if not (gesture := GESTURE.fullmatch(key)):
        return key
    if not gesture["kind"]:
        return "mouse1"
    across, down = int(gesture["dx"]), int(gesture["dy"])
    return max(WAYS, key=lambda way: WAYS[way][0] * across + WAYS[way][1] * down)


def sides(text: str) -> tuple[int, int]:
    across, down = text.split("x")
    return int(across), int(down)


def grid(mouse: str, size: tuple[int, int]) -> Grid:
    """Read game.mouse. A bare number gets the cells that are nearest to squares."""
    if "x" in mouse:
        cells, _, area = mouse.partition("@")
        return Grid(*sides(cells), tuple(map(int, area.split(","))) if area else ())
    count = int(mouse)
    grids = [Grid(count // rows, rows) for rows in range(1, count + 1) if count % rows == 0]
    shapes = {g: size[0] * g.rows / (size[1] * g.columns) for g in grids}
    return min(grids, key=lambda g: max(shapes[g], 1 / shapes[g]), default=Grid(0, 0))
