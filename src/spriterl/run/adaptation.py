"""A game made to look as the one that an agent was trained on: its actions, and its picture's size.

The agent then needs no change, since each of its actions keeps its number.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Actor, Game, Outcome, View
from spriterl.core.views import resized
from spriterl.games.port import Port
from spriterl.games.wrapper import GameWrapper

_MOST_STRETCH = 1.5  # of a picture's side; beyond that, no object would keep its look


class AdaptedGame(GameWrapper):
    """The agent's action n is the game's `order[n]`, and its pictures have this `shape`."""

    def __init__(
        self, game: Game, order: Sequence[int] | None, shape: tuple[int, int] | None
    ) -> None:
        super().__init__(game)
        self.order = order = list(order or range(game.actions))
        if max(order) >= game.actions:
            game.close()
            raise SpriterlError(f"game.action_order: the game has only {game.actions} actions")
        self.actions, self.action_names = len(order), [game.action_names[n] for n in order]
        self.action_keys = [game.action_keys[n] for n in order] if game.action_keys else ()
        self.shapes = {
            name: (*shape, *own[2:]) if shape and name != "objects" else own
            for name, own in game.shapes.items()
        }

    def reset(self) -> int:
        return self.game.reset()

    def step(self, action: int) -> Outcome:
        return self.game.step(self.order[action])

    def bare_step(self, action: int) -> None:
        self.game.bare_step(self.order[action])

    def view(self, name: View) -> np.ndarray:
        return resized(self.game.view(name), self.shapes[name])

    def branch(self, action: int, name: View) -> np.ndarray:
        return resized(self.game.branch(self.order[action], name), self.shapes[name])

    def conversions(self) -> dict[str, Any]:
        return {"inner": Port.of(self.game), "order": self.order}


class AdaptedPlayer(Actor):
    """This does the same from the other side: it plays a game that has not been adapted."""

    def __init__(self, player: Actor, port: Port, order: Sequence[int]) -> None:
        self._player, self._shape, self._order = player, port.shapes[player.view], list(order)
        self.view, self.looks = player.view, player.looks

    def reset(self) -> None:
        self._player.reset()

    def act(self, view: np.ndarray, reward: float) -> int:
        seen = resized(view, self._shape) if self.looks else view
        return self._order[self._player.act(seen, reward)]

    def note_death(self) -> None:
        self._player.note_death()

    def overruled(self, action: int) -> None:
        self._player.overruled(self._order.index(action) if action in self._order else 0)


def adaptation(old: Port, new: Port, with_new_actions: bool) -> dict[str, Any]:
    """Give the settings `action_order` and `view_shape` under which `new` looks as `old` did.

    Each is None where nothing has to change. Actions that `old` lacks come last, if at all.
    """
    order = _action_order(old, new)
    if with_new_actions:
        order += [action for action in range(new.actions) if action not in order]
    same = order == list(range(new.actions))
    return {"action_order": None if same else order, "view_shape": _view_shape(old, new)}


def notes_on(old: Port, new: Port, settings: dict[str, Any]) -> list[str]:
    """Say in words what an `adaptation` does."""
    notes = []
    was, now = _names(old, new)
    if lost := [name for name, _ in was if name not in dict(now)]:
        notes.append(f"the game lacks {_listed(lost)}, so other actions stand in")
    if added := [name for name, _ in now if name not in dict(was)]:
        notes.append(f"the agent has never taken {_listed(added)}")
    if shape := settings["view_shape"]:
        notes.append(f"the picture is scaled from {_size(new.shapes['rgb'])} to {_size(shape)}")
    return notes


def stand_in(keys: Sequence[str], among: Sequence[Sequence[str]]) -> int:
    """Find the action that holds the most of these keys and no others, or else the first."""
    within = [action for action, held in enumerate(among) if set(held) <= set(keys)]
    return max(within, key=lambda action: len(among[action]), default=0)


def _action_order(old: Port, new: Port) -> list[int]:
    was, now = _names(old, new)
    if was == now:
        return list(range(new.actions))
    numbers = {name: action for action, name in enumerate(now)}
    shared = sum(name in numbers for name in was)
    if shared < 2 or 2 * shared <= min(old.actions, new.actions):
        raise SpriterlError(
            "the two games have too few actions in common: the agent knows "
            f"{_listed([name for name, _ in was])}, and this game has "
            f"{_listed([name for name, _ in now])}"
        )
    held = old.action_keys or [[]] * old.actions
    return [
        numbers.get(name, stand_in(keys, new.action_keys))
        for name, keys in zip(was, held, strict=True)
    ]


def _names(old: Port, new: Port) -> tuple[list[tuple[str, int]], list[tuple[str, int]]]:
    """Name both games' actions alike. Equal names, such as the mouse's places, go by their order.

    A port from before format 3 has no names, so keys or else numbers serve.
    """

    def numbered(port: Port) -> list[tuple[str, int]]:
        names = [f"action {action}" for action in range(port.actions)]
        if old.action_names:
            names = port.action_names
        elif any(old.action_keys) and any(new.action_keys):
            names = ["+".join(keys) or "no key" for keys in port.action_keys]
        seen, found = Counter[str](), []
        for name in (re.sub(r"@\d+,\d+", "", name).lower() for name in names):
            found.append((name, seen[name]))
            seen[name] += 1
        return found

    return numbered(old), numbered(new)


def _view_shape(old: Port, new: Port) -> tuple[int, ...] | None:
    if next(iter(old.shapes)) != next(iter(new.shapes)):
        raise SpriterlError("one of the two games has Atari's palette, and the other RGB pictures")
    was, now = old.shapes["rgb"][:2], new.shapes["rgb"][:2]
    if any(max(sides) > _MOST_STRETCH * min(sides) for sides in zip(was, now, strict=True)):
        raise SpriterlError(
            f"the agent sees pictures of {_size(was)}, and this game gives {_size(now)}; "
            f"a side may differ by a factor of {_MOST_STRETCH} at most"
        )
    return None if was == now else was


def _size(shape: Sequence[int]) -> str:
    return f"{shape[1]} × {shape[0]}"


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(dict.fromkeys(names)):.200}"
