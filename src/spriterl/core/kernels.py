"""Numba's `njit` with a cache that notices a change in what a kernel uses from another file."""

import gc
import re
import sys
import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import caching, compiler, config
from platformdirs import user_cache_path

from spriterl.core.compilation import ON_COMPILE

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from spriterl\.((?!core)[\w.]+) import (\w+)?", re.MULTILINE)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A decorator, bare or with `njit`'s options."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(pipeline_class=_Compiler, **options)(function)
    cache_class = _FrozenCache if getattr(sys, "frozen", False) else _SourceCache
    try:
        compiled._cache = cache_class(function)
    except RuntimeError:
        warnings.warn(
            "there is no writable folder for compiled code, so every start is slow; "
            "name one in NUMBA_CACHE_DIR",
            stacklevel=1,
        )
    return compiled


class _Compiler(compiler.Compiler):
    """This announces its work, and pauses the garbage collector, which would slow it down."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        if announce := ON_COMPILE.get():
            announce()
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _SourceCache(caching.FunctionCache):
    """Numba stamps a kernel with its own file alone. This adds the files that that one imports.

    The stamp is in the index's name, since Numba unpickles an index before it looks at its stamp,
    and an old one may name a class that has gone.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = _stamp(Path(function.__code__.co_filename))
        name = f"{self._impl.filename_base}.{stamp:08x}"
        self._cache_file = caching.IndexDataCacheFile(self._cache_path, name, stamp)


class _FrozenLocator(caching.UserWideCacheLocator):
    """This names the cache folder of a frozen program, which has no source files.

    Numba would name it after the source file's path, which may differ at each start. Numba's own
    stamp, of the executable, covers every kernel.
    """

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        program = Path(sys.executable)
        root = config.CACHE_DIR or user_cache_path("spriterl", appauthor=False) / "kernels"
        name = f"{program.stem}-{program.stat().st_size}"  # many programs are called "main"
        self._cache_path = str(Path(root, name, function.__module__))


class _FrozenCacheImpl(caching.CompileResultCacheImpl):
    """This joins that locator to Numba's way of storing a compiled function."""

    _locator_classes = (_FrozenLocator,)


class _FrozenCache(caching.FunctionCache):
    """This is a kernel's cache in a program that PyInstaller or its like has frozen."""

    _impl_class = _FrozenCacheImpl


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
