"""What stands between an agent and its game. It survives JSON, and needs no game."""

from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, PositiveInt

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game, View
from spriterl.core.lens import Shrink
from spriterl.core.views import MAX_SIDE, checked, resized
from spriterl.games.gymnasium.actions import MAX_ACTIONS, ActionMap
from spriterl.games.gymnasium.picture_reader import Reader
from spriterl.games.hosted.keys import NUDGE
from spriterl.games.hosted.pygame import key_codes, pictures
from spriterl.games.palette import Palette, quantise, to_rgb


class Port(BaseModel):
    """A port has a `Game`'s facts, and what that game gives as its `conversions`."""

    actions: int = Field(ge=1, le=MAX_ACTIONS)
    action_keys: list[list[str]]
    shapes: dict[View, tuple[Annotated[int, Field(le=MAX_SIDE)], ...]]
    repeat: PositiveInt
    frame_rate: float
    size: tuple[int, int] | None = None
    """The width and height at which a user's game draws."""
    shrink: Shrink = "skip"
    reader: Reader | None = None
    action_map: ActionMap | None = None
    """A game with a size and without these is a pygame script."""
    palette: Palette | None = None
    """None stands for the palette of an Atari screen of this shape."""
    action_names: list[str] = []
    inner: "Port | None" = None
    """Where a game was adapted to its agent, this is the port of the game as it is."""
    order: list[int] | None = None
    """That game's action for each of the agent's."""

    @classmethod
    def of(cls, game: Game) -> Self:
        facts = {
            name: getattr(game, name) for name in ("actions", "shapes", "repeat", "frame_rate")
        }
        held = [sorted(names) for names in game.action_keys]
        facts["action_names"] = list(game.action_names)
        return cls(**facts, action_keys=held, **game.conversions())

    def view(self, picture: Any, name: View) -> np.ndarray:
        """Return the view of a picture that a user has taken from the game, or from `make_env`."""
        shapes = self.shapes
        if self.inner:
            return resized(self.inner.view(picture, name), shapes[name])
        if self.size and not (self.is_ours(picture) or self._is_view(picture, "rgb")):
            if self.reader and not pictures.is_surface(picture):
                picture = self.reader.view(picture)
            else:
                picture = pictures.view(picture, self.size, self.shrink)
        if name == "rgb" and np.shape(picture) == shapes["palette"]:
            picture = to_rgb(self._checked(picture, "palette"), self.palette)
        elif name == "palette" and np.shape(picture) == shapes["rgb"]:
            picture = quantise(self._checked(picture, "rgb"), self.palette)
        return self._checked(picture, name)

    def is_ours(self, picture: Any) -> bool:
        """Whether it can only be from `make_env`, which takes an action's number."""
        if self.inner:
            return self.inner.is_ours(picture)
        views = any(self._is_view(picture, name) for name in self.shapes)
        return views and picture.shape[1::-1] != self.size

    def _is_view(self, picture: Any, name: View) -> bool:
        form = (picture.shape, picture.dtype) if isinstance(picture, np.ndarray) else None
        return form == (self.shapes[name], np.uint8)

    def _checked(self, picture: Any, name: View) -> np.ndarray:
        return checked(picture, name, self.shapes[name], "observation")

    def frames(self, action: int) -> int:
        """Return the frames for which an action lasts."""
        is_nudge = self.action_names and self.action_names[action].endswith(NUDGE)
        return 1 if is_nudge else self.repeat

    def number(self, action: int) -> int:
        """Return what a user passes to a game from `make_env`."""
        return self.order[action] if self.order else action

    def own(self, action: int) -> Any:
        """Return what a user passes to the game itself."""
        if self.inner:
            return self.inner.own(self.number(action))
        if self.action_map:
            return self.action_map.own(action)
        return self.held[action] if self.size else action

    @cached_property
    def held(self) -> list[key_codes.KeyState]:
        """List the keys of each action."""
        if not any(self.action_keys) and (self.action_map or not self.size):
            raise SpriterlError("this game has no keys for its actions; call hold or act instead")
        return [key_codes.KeyState(names) for names in self.action_keys]
