import gc

import pytest
from numba import njit

from spriterl.core.kernels import kernel
from spriterl.system import progress


@pytest.fixture(autouse=True)
def cold_start(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    progress._say_compiling.cache_clear()


def double(number):
    return 2 * number


@pytest.mark.parametrize(
    "showing", [progress.showing_setup, lambda show: progress.progress("work", 1, "steps", show)]
)
def test_compiling_is_said_once_on_stderr_and_only_where_progress_is_wanted(showing, capsys):
    doubled = kernel(double)
    with progress.showing_setup(True), showing(False):
        doubled(1)
    assert capsys.readouterr() == ("", "")
    with showing(True):
        doubled(1.5), doubled(1j)
    out, err = capsys.readouterr()
    assert out == "" and err.count("compiling") == 1
    assert gc.isenabled()


def test_nothing_is_said_of_a_cached_kernel_or_of_the_users_own_numba_code(capsys):
    kernel(double)(1)
    with progress.showing_setup(True):
        kernel(double)(1), njit(double)(1)
    assert capsys.readouterr() == ("", "")
