"""The check on pictures that come from users. Kernels do not check their bounds."""

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.protocols import View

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
