import cloudpickle
import numpy as np
import pytest

from spriterl.core.kernels import awaits_caching, kernel


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


@kernel
def share(total, parts=2):
    return total // parts


def shares(numbers):
    return share(numbers[0], 1), share(numbers[0], parts=3), share(numbers[0], numbers[1]), share(8)


def test_a_callee_is_compiled_once_for_all_constants_and_not_for_python():
    assert kernel(shares)(np.array([12, 4])) == (12, 4, 3, 4)
    assert len(share._callees) == 2  # with `parts`, and without
    assert not share.signatures


def test_a_cached_kernel_holds_its_callee_and_raises_its_errors():
    fresh, cached = kernel(shares), kernel(shares)
    for caller in (fresh, cached):
        assert caller(np.array([12, 6])) == (12, 4, 2, 4)
        with pytest.raises(ZeroDivisionError):
            caller(np.array([12, 0]))
    assert cached.stats.cache_hits


def test_a_kernel_awaits_caching_until_it_has_been_called():
    assert awaits_caching(kernel(shares))
    kernel(shares)(np.array([12, 6]))
    assert not awaits_caching(kernel(shares))


def test_a_kernel_can_be_pickled():
    original = kernel(lambda number: number + 1)
    pickled = cloudpickle.dumps(original)
    original._memo.clear()  # or it would come back as the same object
    assert cloudpickle.loads(pickled)(1) == 2
