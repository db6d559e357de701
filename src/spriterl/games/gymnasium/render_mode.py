"""Keeping a game out of the render mode "human", in which it draws each step to a window."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from spriterl.games.gymnasium.older import unexiting


def without_window(maker: Callable[..., Any], arguments: Mapping[str, Any], preset: Any) -> Any:
    """Make a game in another mode if "human" is its default, or is `preset` by its id.

    This comes before `hide_window`, since a constructor may open the window.
    """
    if "render_mode" in arguments:
        return unexiting(maker, **arguments)
    presets = {"render_mode": preset} if preset else {}
    if (preset or _default_mode(maker)) == "human":
        with suppress(Exception):  # it may take no other mode
            return unexiting(maker, **arguments, render_mode=_quiet_mode(maker))
    return unexiting(maker, **arguments, **presets)


def hide_window(layers: Sequence[Any]) -> list[Any]:
    """Switch a game that exists already out of "human", and return the layers that were in it."""
    switched = []
    for layer in reversed(layers):  # most wrappers only pass on the mode of their game
        if getattr(layer, "render_mode", None) == "human":
            with suppress(AttributeError):  # a property that cannot be set
                layer.render_mode = _quiet_mode(layer)
                switched.append(layer)
    return switched


def show_window(switched: Sequence[Any]) -> None:
    """Undo `hide_window`."""
    for layer in switched:
        layer.render_mode = "human"


def _quiet_mode(game: Any) -> str | None:
    """A function has no metadata, and most games have `rgb_array`."""
    metadata = getattr(game, "metadata", None)
    if not isinstance(metadata, Mapping):
        return "rgb_array"
    modes = metadata.get("render_modes") or metadata.get("render.modes") or ()
    return "rgb_array" if "rgb_array" in modes else None


def _default_mode(maker: Any) -> Any:
    """A constructor that takes `**kwargs` is taken to hand them on to its base's."""
    if isinstance(maker, partial):
        return maker.keywords.get("render_mode") or _default_mode(maker.func)
    bases = maker.__mro__ if isinstance(maker, type) else ()
    for call in [vars(base)["__init__"] for base in bases if "__init__" in vars(base)] or [maker]:
        try:
            parameters = inspect.signature(call).parameters
        except (TypeError, ValueError):
            break
        if "render_mode" in parameters:
            return parameters["render_mode"].default
        if all(p.kind is not p.VAR_KEYWORD for p in parameters.values()):
            break
    return None
