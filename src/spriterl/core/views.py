"""The checks on pictures that come from users. Kernels do not check their bounds."""

import warnings

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import View

MAX_SIDE = 4096  # pixels
_DTYPES = {"palette": np.uint8, "rgb": np.uint8, "objects": np.int16}
_SOURCES = {
    "palette": "palette bytes, as spriterl.make_env or ALE's getScreen() give them",
    "rgb": "RGB pixels",
    "objects": "true objects, as spriterl.make_env(game, agent='opt') gives them",
}


def resized(view: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Scale a picture by taking the nearest pixels, which makes no new colours."""
    if view.shape == shape:
        return view
    rows, columns = (
        (2 * np.arange(shape[i]) + 1) * view.shape[i] // (2 * shape[i]) for i in (0, 1)
    )
    return view.take(rows, 0).take(columns, 1)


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
        check_size(shape)
    return checked(array, "rgb" if len(shape) == 3 else "palette", shape, "frame")


def check_size(shape: tuple[int, ...]) -> None:
    if max(shape) > MAX_SIDE:
        raise SpriterlError(
            f"a frame is {max(shape)} pixels long, and the limit is {MAX_SIDE} a side"
        )


class PictureCheck:
    """Watches random play for a picture that nothing can be learned from."""

    def __init__(self) -> None:
        self._first: np.ndarray | None = None
        self._count = 0
        self._drawn = self._changed = self._found = False

    def see(self, view: np.ndarray, found: bool = True) -> bool:
        """`found`: whether an object was, where any are sought. Returns whether all is well."""
        if self._first is None:
            self._first = view.copy()
        self._count += 1
        # A step of 1 in 255 is what fractions look like where bytes were declared.
        self._drawn = self._drawn or bool(np.abs(view - view[:1, :1].astype(np.int16)).max() > 1)
        self._changed = self._changed or not np.array_equal(view, self._first)
        self._found = self._found or found
        return self._drawn and self._changed and self._found

    @property
    def fault(self) -> str | None:
        """This says what is wrong with the play so far, if anything is."""
        if self._count < 2 or (self._drawn and self._changed and self._found):
            return None
        fault = "no object was found in the game's picture"
        if not (self._drawn and self._changed):
            fault = f"the game's picture {'never changed' if self._drawn else 'was blank'}"
        return f"{fault} in {self._count:,} steps of random play, so there is nothing to learn from"

    def warn(self) -> None:
        if self.fault:
            warnings.warn(self.fault, stacklevel=2)
