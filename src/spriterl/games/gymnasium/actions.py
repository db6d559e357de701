"""A game's own actions as a few numbered choices.

A control is one number of an action, such as a button or an axis. It rests at one of its levels.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiBinary, MultiDiscrete, Space

from spriterl.core.errors import SpriterlError

MAX_ACTIONS = 1024
_USUAL = 100  # choices, at most, unless it takes more to move each control alone
_UNBOUNDED = 1e30  # games write the largest float32 for a bound that they do not have
_KEY_NAMES = {8: "backspace", 9: "tab", 13: "return", 27: "escape", 32: "space"}
_KEY_NAMES |= enumerate(("up", "down", "right", "left"), 273)  # SDL 1
_KEY_NAMES |= enumerate(("right", "left", "down", "up"), 2**30 + 79)
_KEY_NAMES |= enumerate(("left ctrl", "left shift", "left alt"), 2**30 + 224)


@dataclass(frozen=True)
class ActionMap:
    """This turns a choice into the game's own action. It needs no game, and survives JSON."""

    choices: Sequence[Any]
    dtype: str | None = None
    """This is the type of the game's arrays, or None where its actions are integers."""

    def own(self, action: int) -> Any:
        """Return what the game takes for this choice."""
        choice = self.choices[action]
        return np.array(choice, self.dtype) if self.dtype else choice

    def names(self) -> list[str]:
        if not self.dtype:
            return [f"action {choice}" for choice in self.choices]
        return [f"[{', '.join(f'{x:.3g}' for x in np.ravel(one))}]" for one in self.choices]

    def keys(self, actions: Mapping[Any, Any]) -> list[frozenset[str]]:
        """Find the fewest keys for each choice, from a game's `get_keys_to_action()`."""
        held = [
            (frozenset(map(_key_name, keys if isinstance(keys, tuple) else [keys])), action)
            for keys, action in actions.items()
        ]
        return [
            min((k for k, own in held if np.array_equal(own, choice)), key=len, default=frozenset())
            for choice in map(self.own, range(len(self.choices)))
        ]


def _key_name(key: str | int) -> str:
    if isinstance(key, str) and len(key) != 1:
        return key.lower()
    code = ord(key) if isinstance(key, str) else int(key)
    return _KEY_NAMES.get(code, chr(code).lower() if 0 < code < 256 else f"key {code}")


def action_map(space: Space[Any], wanted: str | int | list[Any] = "auto") -> ActionMap:
    """`wanted` is the choices themselves, or how many there may be."""
    if not isinstance(space, Discrete | MultiDiscrete | MultiBinary | Box):
        raise SpriterlError(
            f"the game's actions are {space!s:.80}, and spriterl needs Discrete, MultiDiscrete, "
            "MultiBinary or Box ones; wrap the game so that each action is one of a few choices"
        )
    dtype = None if isinstance(space, Discrete) else str(space.dtype)
    if isinstance(wanted, list):
        return ActionMap([_checked(choice, space) for choice in wanted], dtype)
    count = wanted if isinstance(wanted, int) else None
    controls = _controls(space, count)
    rows: list[list[float]] = []
    for moved in range(len(controls) + 1):
        more = list(islice(_moving(controls, moved), MAX_ACTIONS + 1))
        if moved > 1 and not count and len(rows) + len(more) > _USUAL:
            break
        rows += more
        if len(rows) >= (count or MAX_ACTIONS + 1):
            break
    rows = rows[:count]
    if len(rows) > MAX_ACTIONS:
        raise SpriterlError(
            f"the game's actions are {space!s:.80}, which is over {MAX_ACTIONS} choices; list "
            "those that matter in game.action_choices"
        )
    return ActionMap(np.array(rows).reshape(len(rows), *space.shape or ()).tolist(), dtype)


def _checked(choice: Any, space: Space[Any]) -> Any:
    try:
        given = np.array(choice, float).reshape(space.shape or ())
        own = given.astype(space.dtype)
        if np.allclose(own, given, rtol=1e-3, atol=0) and space.contains(own):
            return (given if own.dtype.kind == "f" else own).tolist()
    except (TypeError, ValueError):
        pass
    raise SpriterlError(f"game.action_choices has {choice!r:.60}, which is not in {space!s:.80}")


def _controls(space: Any, count: int | None) -> list[list[float]]:
    """List each control's levels, with the one that it rests at first."""
    if isinstance(space, MultiBinary):
        return [[0, 1]] * math.prod(space.shape)
    if not isinstance(space, Box):
        sizes = np.ravel(space.n if isinstance(space, Discrete) else space.nvec).tolist()
        ranges = zip(np.ravel(space.start).tolist(), sizes, strict=True)
        return [list(range(start, start + min(size, MAX_ACTIONS + 1))) for start, size in ranges]
    levels = max(int(count ** (1 / space.low.size) + 1e-9), min(count, 3)) if count else 3
    controls = []
    for low, high in zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True):
        low = low if low > -_UNBOUNDED else min(-1, high - 1)
        high = high if high < _UNBOUNDED else max(1, low + 1)
        values = np.linspace(low, high, levels)
        if low < 0 < high and levels > 2 and levels % 2:
            values[1 + np.abs(values[1:-1]).argmin()] = 0
        if space.dtype.kind != "f":
            values = values.round().astype(int)
        rest = values[np.abs(values).argmin()].item()
        controls.append(list(dict.fromkeys([rest, *values.tolist()])))
    return controls


def _moving(controls: list[list[float]], count: int) -> Iterator[list[float]]:
    """Yield the actions in which just so many controls are not at rest."""
    free = [place for place, levels in enumerate(controls) if len(levels) > 1]
    for moved in combinations(free, count):
        levels = (c[1:] if place in moved else c[:1] for place, c in enumerate(controls))
        yield from map(list, product(*levels))
