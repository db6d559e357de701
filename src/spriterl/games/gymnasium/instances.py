"""The environments that are open in this process.

Each of a run's games has an environment of its own, if another can be made. Otherwise they take
turns on one: the user's own object, or a game that allows a single instance, as stable-retro does.
"""

import json
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from spriterl.core.errors import SpriterlError
from spriterl.games.gymnasium import making
from spriterl.games.gymnasium.picture_layout import Env, PictureSettings
from spriterl.games.gymnasium.render_mode import hide_window, show_window

_GIVEN = "it was given as an object; a function that makes one would use all cores"


@dataclass(frozen=True, eq=False)
class Recipe:
    """This makes a game from `source`, which is `env=`, or else from its name."""

    name: str
    source: Any
    arguments: Mapping[str, Any]
    pictures: PictureSettings

    @property
    def key(self) -> tuple[str, int, str]:
        return self.name, id(self.source), json.dumps(self.arguments, sort_keys=True)

    def make(self) -> Env:
        if self.source is None:
            return making.named(self.name, self.arguments, self.pictures)
        return making.given(self.source, self.arguments)


class Instance:
    """This is an environment, with what is known of whether another can be open beside it."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.env = recipe, recipe.make()
        self.is_users = recipe.source is not None and not callable(recipe.source)
        """Whether the user made it, in which case it is never closed."""
        self.why_alone = _GIVEN if self.is_users else None
        self.tried = self.is_users
        """Whether `why_alone` is settled, which takes an attempt to make another."""
        self.hidden: list[Any] = []
        """The layers whose render mode was "human"."""
        self.leases = self.resets = 0


_open: WeakSet[Instance] = WeakSet()
_sole: dict[tuple[str, int, str], Instance] = {}
"""Single instances are kept once closed, for a game whose `close` makes no room for another."""


def _instance(recipe: Recipe) -> Instance:
    earlier = next((one for one in _open if one.recipe.key == recipe.key), None)
    if earlier and earlier.why_alone:
        return earlier
    try:
        new = Instance(recipe)
    except Exception as error:
        if earlier and not earlier.tried:
            earlier.tried = True
            earlier.why_alone = f"a second one fails beside it: {error!r:.200}"
            _sole[recipe.key] = earlier
        if recipe.key not in _sole:
            raise
        return _sole[recipe.key]
    _sole.pop(recipe.key, None)
    if earlier:
        earlier.tried = new.tried = True
        if making.users_layers(new.env)[-1] is making.users_layers(earlier.env)[-1]:
            earlier.is_users, earlier.why_alone = True, _GIVEN
            return earlier
    return new


class Lease:
    """This is one game's hold on an environment, which closes with its last lease."""

    def __init__(self, recipe: Recipe) -> None:
        self._instance = instance = _instance(recipe)
        self.env, self._turn, self._closed = instance.env, 0, False
        if not instance.leases and "render_mode" not in recipe.arguments:
            instance.hidden = hide_window(making.users_layers(instance.env))
        instance.leases += 1
        _open.add(instance)

    def take_turn(self) -> None:
        """Call this before each reset."""
        self._turn = self._instance.resets = self._instance.resets + 1

    def check_turn(self) -> None:
        """Refuse to go on with an episode that another lease's reset has ended."""
        if self._turn != self._instance.resets:
            raise SpriterlError(
                f"two episodes of {self._instance.recipe.name} cannot be played at once in one "
                f"process, as {self._instance.why_alone}"
            )

    def why_alone(self) -> str | None:
        """Say why no second environment can be had beside this one, if none can."""
        instance = self._instance
        if not instance.tried:
            Lease(instance.recipe).close()
        return instance.why_alone

    def close(self) -> None:
        if self._closed:
            return
        self._closed, instance = True, self._instance
        if callable(instance.recipe.source):
            self.why_alone()  # which finds out whether the function hands out the user's own
        instance.leases -= 1
        if instance.leases:
            return
        _open.discard(instance)
        if instance.is_users:
            show_window(instance.hidden)
            return
        try:
            instance.env.close()
        except Exception as error:
            warnings.warn(f"the game's close() raised {error!r:.200}", stacklevel=1)
