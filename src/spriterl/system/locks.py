"""Keeping a second writer out, also on a file system that has no locks."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLease, Timeout

from spriterl.core.errors import SpriterlError
from spriterl.system.files import writing

_LEASE_SECONDS = 20.0
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, 524)
"""What Lustre, NFS and FUSE mounts answer. The last is Linux's own ENOTSUPP."""


@contextmanager
def holding(path: Path, wait_seconds: float) -> Iterator[None]:
    """Hold the lock `path`, which guards its folder. It ends if its process dies."""
    with writing(path.parent):
        try:
            lock = _acquired(path, wait_seconds)
        except Timeout:
            raise SpriterlError(
                f"{path.parent} is in use by another process; wait for it, or stop it first"
            ) from None
    try:
        yield
    finally:
        lock.release()


def _acquired(path: Path, wait_seconds: float) -> BaseFileLock:
    # filelock's own fallback never ends if its holder dies on another machine. A lease does.
    lock: BaseFileLock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(wait_seconds)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        lock = SoftFileLease(f"{path}.lease", lease_duration=_LEASE_SECONDS)
        lock.acquire(wait_seconds + 1.25 * _LEASE_SECONDS)
    return lock
