import errno
import os
import time

import pytest

from spriterl import SpriterlError
from spriterl.system import locks

fcntl = pytest.importorskip("fcntl")


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def lock(request, tmp_path, monkeypatch):
    """On a file system without `flock`."""

    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 0.6)
    return tmp_path / ".lock"


def test_without_flock_a_second_writer_is_kept_out_until_the_first_is_done(lock):
    with (
        locks.holding(lock, 0),
        pytest.raises(SpriterlError, match="in use"),
        locks.holding(lock, 0),
    ):
        pass
    with locks.holding(lock, 0):
        assert lock.with_name(".lock.lease").exists()


def test_without_flock_the_lock_of_a_writer_that_died_runs_out(lock):
    lease = lock.with_name(".lock.lease")
    with locks.holding(lock, 0):
        left = lease.read_bytes()
    lease.write_bytes(left)
    began = time.monotonic()
    with locks.holding(lock, 5):
        assert lease.read_bytes() != left and time.monotonic() - began > 0.6
