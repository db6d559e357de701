"""Numba's `njit`, made quicker to compile, with a cache that notices a change in another file."""

import gc
import re
import sys
import warnings
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import types
from numba.core import caching, codegen, compiler, config, event, registry, typing
from platformdirs import user_cache_path

from spriterl.core.compilation import ON_COMPILE

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from spriterl\.((?!core)[\w.]+) import (\w+)?", re.MULTILINE)
_WRAPPER_FLAGS = {"no_compile", "no_cpython_wrapper", "release_gil"}


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """A decorator, bare or with `njit`'s options."""
    if function is None:
        return partial(kernel, **options)
    if config.DISABLE_JIT:
        return function
    compiled = _Kernel(function, {}, {"nopython": True, "no_cfunc_wrapper": True, **options})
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


def awaits_caching(compiled: Any) -> bool:
    """Tell if a kernel has yet to be compiled, and has a cache that another Python could fill."""
    kept = getattr(compiled, "_cache", None)
    return isinstance(kept, _SourceCache) and not kept._cache_file._load_index()


class _Kernel(registry.CPUDispatcher):
    """This is what `njit` gives, but it compiles less for a call from another kernel.

    Numba would give such a callee a wrapper for Python, optimise it and make machine code of it,
    and do so again for each constant that is passed to it. None of that would ever run, since
    the caller is compiled with a copy of the callee.
    """

    def __init__(self, function: Callable[..., Any], local_types: Any, options: Any) -> None:
        super().__init__(function, local_types, options, _Compiler)
        self._callees: dict[tuple[Any, ...], Any] = {}

    def get_call_template(self, args: Any, kws: Any) -> tuple[Any, ...]:
        """Numba asks this for the signature of a call from another kernel."""
        parameters, args = self._compiler.fold_argument_types(args, kws)
        signature = self._callee(tuple(map(types.unliteral, args))).signature
        template = typing.make_concrete_template(self.__name__, self.__name__, [signature])
        return template, parameters, args, {}

    def get_overload(self, args: Any) -> Any:
        """Numba asks this for the key under which it will find that call's code."""
        return self._callee(tuple(args)).fndesc

    def _callee(self, args: tuple[Any, ...]) -> Any:
        if args not in self._callees:
            flags = _Flags()
            self.targetdescr.options.parse_as_flags(flags, self.targetoptions)
            flags.no_compile = flags.no_cpython_wrapper = True
            library = _CalleeLibrary(self.targetctx.codegen(), self.__name__)
            callee = compiler.compile_extra(
                self.typingctx, self.targetctx, self.py_func, args, None, flags, {}, library
            )
            self.targetctx.insert_user_function(callee.fndesc, callee.fndesc, [library])
            self._callees[args] = callee
        return self._callees[args]


class _CalleeLibrary(codegen.JITCodeLibrary):
    """This holds LLVM code that is only linked into its callers, and is optimised there."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(compiler.Compiler):
    """This compiles a kernel that Python calls, and with it all that the kernel calls.

    It announces its work, and pauses the garbage collector, which would slow it down.
    """

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        if announce := ON_COMPILE.get():
            announce()
        self.state.flags = _Flags(self.state.flags)
        collecting = gc.isenabled()
        gc.disable()
        try:
            with event.install_listener("numba:compile", _NoCWrapper()):
                return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class _Flags(compiler.Flags):
    """Numba compiles `np.zeros`, `max` and the like again for each caller whose flags differ.

    These flags are compared without those that concern only a call from Python.
    """

    def values(self) -> dict[str, Any]:
        return {name: value for name, value in self._values.items() if name not in _WRAPPER_FLAGS}


class _NoCWrapper(event.Listener):
    """This spares Numba's own functions, which a kernel calls, a wrapper for calls from C."""

    def on_start(self, compilation: Any) -> None:
        compilation.data["dispatcher"].targetoptions["no_cfunc_wrapper"] = True

    def on_end(self, compilation: Any) -> None:
        pass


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


leaf = kernel(_nrt=False, error_model="numpy")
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
