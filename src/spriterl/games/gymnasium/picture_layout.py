"""Finding a Gymnasium game's picture: where it is, what its axes are, and what is white."""

import copy
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import Annotated, Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Space, Tuple
from gymnasium.wrappers import FrameStackObservation
from pydantic import AfterValidator, BeforeValidator, field_validator

from spriterl.core.errors import SpriterlError
from spriterl.core.settings import Settings
from spriterl.core.views import check_size
from spriterl.games.gymnasium.picture_reader import (
    PLAIN,
    Reader,
    fits,
    frames,
    inside,
    plain_layout,
)

Env = gymnasium.Env[Any, Any]
Path = tuple[str | int, ...]

_LAYOUTS = ("hw", "hwc", "chw", "shw", "hws", "shwc", "schw", "hwsc", "hwcs", "chws", "cshw")
_SMALLEST = 5  # pixels a side
_SYMBOLS = 16  # a grid with a shorter side is likelier to hold symbols than pixels
_USUAL_LEVELS = ((0, 1), (-1, 1), (0, 255))
_CHANGES = 3  # of the picture, with which frames that move along are surely a stack
_TRIAL = 50  # steps of random play, where a space leaves the reading open


def _layout(text: str) -> str:
    text = text.strip().lower()
    if text not in ("auto", PLAIN) and not re.fullmatch("c?h[rs]?w", "".join(sorted(text))):
        raise ValueError("should have a letter for each axis, such as hwc, chw, shw, hws or shwc")
    return text


class PictureSettings(Settings):
    picture: Literal["auto", "observation", "render"] = "auto"
    picture_key: Annotated[str, BeforeValidator(str)] = "auto"
    picture_layout: Annotated[str, AfterValidator(_layout)] = "auto"
    picture_range: Literal["auto"] | tuple[float, float] = "auto"

    @field_validator("picture_range", mode="before")
    @classmethod
    def _read_range(cls, value: Any) -> Any:
        if isinstance(value, str) and value.strip().lower() == "auto":
            return "auto"
        try:
            parts = value.strip(" []()").split(",") if isinstance(value, str) else value
            black, white = map(float, parts)
        except (TypeError, ValueError):
            black = white = 0
        if not -np.inf < black < white < np.inf:
            raise ValueError("should be the values of black and of white, such as -1,1")
        return black, white


def layers(env: Env) -> Iterator[Env]:
    """Yield the wrappers from the outside in, and then the game."""
    yield env
    if isinstance(env, gymnasium.Wrapper):
        yield from layers(env.env)


def random_play(env: Env, seed: int | None = 0) -> Iterator[tuple[Any, bool]]:
    """Yield observations without end, each with whether it starts an episode."""
    actions = copy.deepcopy(env.action_space)
    actions.seed(0)
    while True:
        yield env.reset(seed=seed)[0], True
        seed, over = None, False
        while not over:
            observation, _, terminated, truncated, _ = env.step(actions.sample())
            over = terminated or truncated
            yield observation, False


def prefers_rendering(env: Env, settings: PictureSettings) -> bool:
    """Unless the settings say, a rendering comes before anything that may not be pixels."""
    if settings.picture != "auto":
        return settings.picture == "render"
    if settings.picture_key != "auto" or settings.picture_layout not in ("auto", PLAIN):
        return False
    space = env.observation_space
    stacked = settings.picture_layout == "auto" and _is_stacked(env, space.shape or ())
    return not _is_plain(space, stacked)


class PictureSearch:
    """This works out a game's `Reader`. `advice` tells how its user gives a setting."""

    def __init__(self, env: Env, settings: PictureSettings, advice: str = "set game.{}") -> None:
        self._settings, self._advice = settings, advice
        self.renders = prefers_rendering(env, settings) and env.render_mode == "rgb_array"
        self._path: Path = ()
        self._space: Space[Any] | None = None
        if not self.renders:
            self._path, self._space = self._find(env)
        self.chosen: dict[str, Any] = {}
        """The settings that `reader` had to work out."""
        self.last: Any = None
        """The picture at which it left the game."""

    def _find(self, env: Env) -> tuple[Path, Space[Any]]:
        settings, whole = self._settings, env.observation_space
        parts = {".".join(map(str, path)): (path, space) for path, space in _parts(whole)}
        if settings.picture_key in parts:
            return parts[settings.picture_key]
        if settings.picture_key != "auto":
            have = f"it has {', '.join(parts)}" if any(parts) else "it has no parts"
            raise SpriterlError(f"the observation has no {settings.picture_key!r}; {have}")
        wary = prefers_rendering(env, settings)
        if not wary and "" in parts:
            return parts[""]
        offers = wary and "rgb_array" in env.metadata.get("render_modes", ())
        found = [
            key
            for key, (_, space) in parts.items()
            if _may_be_pixels(space, _SYMBOLS if offers else _SMALLEST)
        ]
        if not found or settings.picture == "render":
            raise SpriterlError(
                f"the game has no picture: its observation is {whole!s:.80}, and it does not "
                "render one; create it with render_mode='rgb_array'"
            )
        if len(found) > 1:
            advice = self._advice.format(f"picture_key={found[0]!r}")
            raise SpriterlError(f"the observation has the pictures {', '.join(found)}; {advice}")
        return parts[found[0]]

    def reader(self, env: Env, seed: int | None = 0) -> Reader:
        """Reset the game, and play a few steps where the picture's form is in doubt."""
        play = self._play(env, seed)
        picture = next(play)[0]
        layout = self._settings.picture_layout
        if layout == "auto":
            layout = PLAIN if self.renders else self._layout(env, picture, play)
        elif layout != PLAIN and not fits(layout, picture.shape):
            raise SpriterlError(f"picture_layout {layout} does not fit the shape {picture.shape}")
        size = frames(picture, layout).shape[1:3]
        check_size(size)
        levels = self._levels(chain([picture], (later for later, _ in play)))
        if self._path:
            self.chosen["picture_key"] = ".".join(map(str, self._path))
        return Reader(self.renders, self._path, layout, levels, size)

    def _play(self, env: Env, seed: int | None) -> Iterator[tuple[np.ndarray, bool]]:
        for observation, first in random_play(env, seed):
            self.last = inside(env.render() if self.renders else observation, self._path)
            yield self.last, first

    def _layout(
        self, env: Env, picture: np.ndarray, play: Iterator[tuple[np.ndarray, bool]]
    ) -> str:
        shape, plain = picture.shape, plain_layout(picture.shape)
        if _is_stacked(env, shape) and (each := plain_layout(shape[1:])):
            return self._choose("s" + each)
        steps = _TRIAL
        if plain:
            frame = frames(picture, plain)[0]
            colours, last = frame.shape[2], frame[..., -1]
            opaque = last.min() == last.max() > frame[..., 0].min() and frame[..., :-1].any()
            if colours == 1 or (colours == 4 and opaque):
                return plain
            if colours == 3 and plain == "hwc":
                # At its start a stack repeats one frame, or is empty but for the newest.
                if last.min() == last.max() or not np.array_equal(frame[..., 0], frame[..., 1]):
                    return plain
                steps = 4
        stacks = _stacks(shape)
        left, changes = _shifting(stacks, picture, islice(play, steps))
        if left and changes > 1:
            return self._choose(left[0])
        if plain and (not left or steps < _TRIAL):
            return plain
        for layout in stacks if len(shape) == 4 else ():
            if layout[0] == "s" or len(frames(picture, layout)) == 1:
                return self._choose(layout)
        readings = [f"{plain} for one frame"] if plain else []
        readings += [f"{layout} for a stack" for layout in stacks]
        if not readings:
            return PLAIN
        doubt = (
            f"it is not clear what the axes of the picture {shape} are: {' or '.join(readings[:2])}"
            f"; {self._advice.format(f'picture_layout={readings[0].split()[0]!r}')}, or another"
        )
        if not plain or colours != 3:
            raise SpriterlError(doubt)
        warnings.warn(doubt, stacklevel=1)
        return plain

    def _choose(self, layout: str) -> str:
        self.chosen["picture_layout"] = layout
        return layout

    def _levels(self, pictures: Iterator[np.ndarray]) -> tuple[float, float] | None:
        settings, space = self._settings, self._space
        if settings.picture_range != "auto":
            return settings.picture_range
        if not isinstance(space, Box) or (
            settings.picture_layout == PLAIN and not _is_plain(space)
        ):
            return None
        low, high = float(space.low.min()), float(space.high.max())
        if -(2**16) < low < high < 2**16:
            return min(low, 0), high
        extremes = [(p.min(), p.max()) for p in islice(pictures, _TRIAL)]
        low, high = np.min(extremes), np.max(extremes)
        for black, white in _USUAL_LEVELS:
            if black <= low and high <= white:
                self.chosen["picture_range"] = [black, white]
                return black, white
        advice = self._advice.format(f"picture_range='{low:.3g},{high:.3g}'")
        raise SpriterlError(
            f"the picture has no bounds, and its values are not those of pixels; {advice}, or "
            "whatever black and white are"
        )


def _parts(space: Space[Any], path: Path = ()) -> Iterator[tuple[Path, Space[Any]]]:
    if isinstance(space, Dict | Tuple):
        for key, part in space.items() if isinstance(space, Dict) else enumerate(space):
            yield from _parts(part, (*path, key))
    else:
        yield path, space


def _is_stacked(env: Env, shape: tuple[int, ...]) -> bool:
    sizes = [(e.stack_size,) for e in layers(env) if isinstance(e, FrameStackObservation)]
    return shape[:1] in sizes


def _is_plain(space: Space[Any], stacked: bool = False) -> bool:
    """Whether it is grey, RGB or RGBA, with channels first or last, from zero to a bound."""
    if not isinstance(space, Box) or space.low.min() < 0 or not 0 < space.high.max() <= 255:
        return False
    shape = space.shape[1:] if stacked else space.shape
    layout = plain_layout(shape)
    if not layout or (len(shape) == 3 and space.dtype == bool):
        return False
    return _side(layout, shape) >= _SMALLEST


def _may_be_pixels(space: Space[Any], side: int) -> bool:
    if not isinstance(space, Box) or (len(space.shape) > 2 and space.dtype == bool):
        return False
    return any(fits(one, space.shape) and _side(one, space.shape) >= side for one in _LAYOUTS)


def _side(layout: str, shape: tuple[int, ...]) -> int:
    return min(shape[layout.index("h")], shape[layout.index("w")])


def _stacks(shape: tuple[int, ...]) -> list[str]:
    """List the layouts in which this shape is a stack, the largest frames first."""
    stacks = [
        layout
        for layout in _LAYOUTS
        if fits(layout, shape)
        and _side(layout, shape) >= _SMALLEST
        and ("s" in layout or ("c" in layout and shape[layout.index("c")] > 4))
    ]
    stacks += [layout.replace("s", "r") for layout in stacks if "s" in layout]
    return sorted(stacks, key=lambda layout: -_side(layout, shape))


def _shifting(
    stacks: list[str], picture: np.ndarray, play: Iterator[tuple[np.ndarray, bool]]
) -> tuple[list[str], int]:
    """Keep the layouts in which each step moves the frames on by one, and count the changes."""
    stacks = [layout for layout in stacks if len(frames(picture, layout)) > 1]
    before, changes = picture.copy(), 0
    if not stacks:
        return [], 0
    for after, first in play:
        if after.shape != before.shape:
            break  # which the reader will report
        if not first:
            changes += not np.array_equal(before, after)
            stacks = [
                s for s in stacks if np.array_equal(frames(before, s)[1:], frames(after, s)[:-1])
            ]
        if not stacks or changes == _CHANGES:
            break
        before = after.copy()
    return stacks, changes
