"""The picture of a Gymnasium game: its observation where that is one, and else `render()`."""

from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from spriterl.core.errors import SpriterlError
from spriterl.core.views import checked_frame

Source = Literal["auto", "observation", "render"]
_CHANNELS = (1, 3, 4)
_SMALLEST = 5  # pixels a side


def is_picture(space: gymnasium.Space[Any]) -> bool:
    """Grey, RGB or RGBA, with the channels first or last, and values from zero to a bound."""
    if not isinstance(space, Box) or space.low.min() < 0 or not 0 < space.high.max() <= 255:
        return False
    shape = space.shape
    if len(shape) == 3 and (shape[2] in _CHANNELS or shape[0] in _CHANNELS) and space.dtype != bool:
        shape = shape[:2] if shape[2] in _CHANNELS else shape[1:]
    return len(shape) == 2 and min(shape) >= _SMALLEST


def as_rgb(picture: Any, white: float | None = None) -> np.ndarray:
    """(H, W, 3) uint8. `white` is the highest value: by default 255, or 1 for fractions."""
    array = np.asarray(picture)
    if array.ndim == 3 and array.shape[2] not in _CHANNELS and array.shape[0] in _CHANNELS:
        array = np.moveaxis(array, 0, 2)
    array = array[..., None] if array.ndim == 2 else array
    if array.ndim != 3 or array.shape[2] not in _CHANNELS or array.dtype.kind not in "biuf":
        found = f"{array.dtype} of shape {array.shape}" if array.ndim else f"{picture!r:.60}"
        raise SpriterlError(f"the game's picture is {found}; it should be grey, RGB or RGBA pixels")
    white = white or (255 if array.dtype.kind in "iu" else 1)
    if array.dtype != np.uint8 or white != 255:
        array = np.nan_to_num(array * np.float32(255 / white)).clip(0, 255).round().astype(np.uint8)
    return array.repeat(3, 2) if array.shape[2] == 1 else array[..., :3]


class Camera:
    """Takes an environment's pictures, and holds them to one size."""

    def __init__(self, env: gymnasium.Env[Any, Any], source: Source = "auto") -> None:
        space = env.observation_space
        self.renders = source == "render" or (source == "auto" and not is_picture(space))
        if self.renders and env.render_mode != "rgb_array":
            raise SpriterlError(
                f"the game has no picture: its observation is {space!s:.80}, and it does not "
                "render one; create it with render_mode='rgb_array'"
            )
        self._white = float(space.high.max()) if is_picture(space) and not self.renders else None  # type: ignore[attr-defined]
        self._shape: tuple[int, ...] | None = None

    def shoot(self, env: gymnasium.Env[Any, Any], observation: Any) -> np.ndarray:
        return self.develop(env.render() if self.renders else observation)

    def develop(self, picture: Any) -> np.ndarray:
        """An observation or a rendering, whichever this camera takes, as contiguous RGB."""
        rgb = as_rgb(picture, self._white)
        if self._shape not in (None, rgb.shape):
            raise SpriterlError(
                f"the game's picture changed its size, from {self._shape} to {rgb.shape}"
            )
        rgb = checked_frame(rgb)
        self._shape = rgb.shape
        return rgb
