"""Memory that workers share. It has no name to leave behind, so it ends with its last process.

`multiprocessing.shared_memory` lives in /dev/shm, where a container has only 64 MB.
"""

import mmap
import os
import sys
import tempfile
import uuid
import weakref
from typing import Any


class SharedMemory:
    """Zeros, which take room only where they are written. A worker gets it by pickling."""

    def __init__(self, size: int, handle: Any = None) -> None:
        self.descriptors: tuple[int, ...] = ()
        """What a worker must inherit."""
        if sys.platform == "win32":
            self._handle = handle or uuid.uuid4().hex
            self.map = mmap.mmap(-1, size, tagname=self._handle)
            return
        self._handle = handle or _nameless_file(size)
        self.descriptors = (self._handle,)
        self.map = mmap.mmap(self._handle, size)
        weakref.finalize(self, os.close, self._handle)

    def __reduce__(self) -> tuple[type, tuple[int, Any]]:
        return SharedMemory, (len(self.map), self._handle)


def _nameless_file(size: int) -> int:
    if hasattr(os, "memfd_create"):
        descriptor = os.memfd_create("spriterl")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, size)
    return descriptor
