import zlib

import numpy as np
import pytest
from safetensors.numpy import save

from spriterl.core.state import nest
from spriterl.rl.compact import compact, expanded, is_exact


def table(count=4000, width=16):
    """Rows of very different lengths, with a first one that has no id."""
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(count + 1, width)) * rng.lognormal(-1, 1.5, (count + 1, 1))
    return rng.choice(2**48, count, replace=False) - 1, rows.astype(np.float32)


def errors(ids, rows, size):
    """Of each row, with zeros for those left out; whether it was left out; and the bytes taken."""
    packed = nest(learner=compact("rows", ids, rows, size))
    plain = expanded(packed)
    assert not is_exact(packed) and set(plain) == {"learner/ids", "learner/rows"}
    np.testing.assert_array_equal(plain["learner/rows"][0], rows[0])
    found = dict(zip(plain["learner/ids"].tolist(), plain["learner/rows"][1:], strict=True))
    back = np.array([found.get(key, 0 * rows[0]) for key in ids.tolist()])
    taken = len(zlib.compress(save({k: np.ascontiguousarray(a) for k, a in packed.items()})))
    return np.linalg.norm(back - rows[1:], axis=1), ~back.any(1), taken


def test_a_table_that_fits_stays_exact():
    ids, rows = table()
    packed = compact("rows", ids, rows, ids.nbytes + rows.nbytes)
    assert is_exact(packed) and packed["rows"] is rows and packed["ids"] is ids


@pytest.mark.parametrize(("size", "error"), [(20_000, 0.15), (50_000, 0.03), (100_000, 0.001)])
def test_a_larger_one_meets_its_size_and_the_shortest_rows_pay(size, error):
    ids, rows = table()
    missed, left_out, taken = errors(ids, rows, size)
    lengths = np.linalg.norm(rows[1:], axis=1)
    assert 0.9 * size < taken < 1.1 * size
    assert np.linalg.norm(missed) < error * np.linalg.norm(lengths)
    assert lengths[left_out].max(initial=0) < 3 * lengths[~left_out].min()
    assert missed[lengths.argmax()] < 1e-2 * lengths.max()


def test_tiny_huge_and_zero_rows_neither_overflow_nor_divide_by_zero():
    ids, rows = table(500)
    rows[1:4] *= np.array([[1e-20], [1e6], [0]], np.float32)
    missed, left_out, _ = errors(ids, rows, 30_000)
    assert left_out[:3].tolist() == [True, False, True]
    assert missed[1] < 1e-3 * np.linalg.norm(rows[2])
    assert errors(ids, 0 * rows, 30_000)[1].all()


def test_coarse_rounding_is_warned_of_with_the_size_that_avoids_it():
    with pytest.warns(UserWarning, match=r"in 0.1 MB .* 0.2 megabytes"):
        compact("rows", *table(10_000, 64), 100_000)
