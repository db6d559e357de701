"""Numba's `njit` with a cache that notices a change in what a kernel uses from another file."""

import re
import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from spriterl\.((?!core)[\w.]+) import (\w+)?", re.MULTILINE)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A decorator, bare or with `njit`'s options."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(**options)(function)
    try:
        compiled.enable_caching()
    except RuntimeError:
        warnings.warn(
            "there is no writable folder for compiled code, so every start is slow; "
            "name one in NUMBA_CACHE_DIR",
            stacklevel=1,
        )
        return compiled
    index = compiled._cache._cache_file  # Numba stamps it with the kernel's own file alone
    index._source_stamp = (index._source_stamp, _stamp(Path(function.__code__.co_filename)))
    return compiled


leaf = kernel(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)
"""For a kernel that makes no array and returns none, and so need not count references to any."""


@cache
def _stamp(file: Path) -> int:
    """A checksum of a module and of all that it imports from the package, but for `core`."""
    text = file.read_bytes()
    checksum = zlib.crc32(text)
    for module, name in _IMPORT.findall(text):
        path = _PACKAGE.joinpath(*module.decode().split("."))
        source = (path / name.decode() if path.is_dir() else path).with_suffix(".py")
        checksum = zlib.crc32(_stamp(source).to_bytes(4), checksum)
    return checksum
