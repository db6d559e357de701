"""The check on pictures that come from users. Kernels do not check their bounds."""

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import View

MAX_SIDE = 4096  # pixels
_DTYPES = {"palette": np.uint8, "rgb": np.uint8, "objects": np.int16}
_SOURCES = {
    "palette": "palette bytes, as spriterl.make_env or ALE's getScreen() give them",
    "rgb": "RGB pixels",
    "objects": "true objects, as spriterl.make_env(game, agent='opt') gives them",
}


def checked(array: object, view: View, shape: tuple[int, ...], what: str = "screen") -> np.ndarray:
    """`array`, contiguous, if it is such a view."""
    dtype = np.dtype(_DTYPES[view])
    if not isinstance(array, np.ndarray):
        found = f"a {type(array).__name__}"
    elif array.shape != shape or array.dtype != dtype:
        found = f"{array.dtype} of shape {array.shape}"
    else:
        return np.ascontiguousarray(array)
    raise SpriterlError(
        f"the {what} is {found}; pass a {dtype} array of shape {shape}: {_SOURCES[view]}"
    )


def checked_frame(array: object, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """A frame of palette bytes or of RGB, of any size up to the limit or else of `shape`."""
    if shape is None:
        shape = tuple(array.shape if isinstance(array, np.ndarray) else ())
        if len(shape) < 2 or shape[2:] not in ((), (3,)) or 0 in shape:
            found = f"has shape {shape}" if shape else f"is a {type(array).__name__}"
            raise SpriterlError(
                f"a frame {found}; pass uint8 arrays, (H, W) of palette bytes or (H, W, 3) of RGB"
            )
        if max(shape) > MAX_SIDE:
            raise SpriterlError(
                f"a frame is {max(shape)} pixels long, and the limit is {MAX_SIDE} a side"
            )
    return checked(array, "rgb" if len(shape) == 3 else "palette", shape, "frame")
