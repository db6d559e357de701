"""How a kernel makes it known that it is being compiled. This module loads no Numba."""

from collections.abc import Callable
from contextvars import ContextVar

ON_COMPILE: ContextVar[Callable[[], None] | None] = ContextVar("on_compile", default=None)
"""This is called before each kernel is compiled, but not when one is read from the cache."""
