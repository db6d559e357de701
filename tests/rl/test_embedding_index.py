import pickle

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spriterl.rl.embedding_index import EmbeddingIndex, find_rows


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-20, 200))))
def test_the_index_equals_a_dict(batches):
    index, twin = EmbeddingIndex(), {}
    for batch in batches:
        ids = np.array(batch, np.int64)
        assert find_rows(index.arrays, ids).tolist() == [twin.get(i, 0) for i in batch]
        assert index.claim(ids).tolist() == [twin.setdefault(i, len(twin) + 1) for i in batch]
    assert index.ids().tolist() == list(twin)


@given(st.lists(st.lists(st.integers(-20, 200))), st.integers(1, 30))
def test_an_index_with_a_limit_keeps_the_first_ids_and_gives_the_rest_row_0(batches, limit):
    index = EmbeddingIndex()
    first = list(dict.fromkeys(i for batch in batches for i in batch))[: limit - 1]
    for batch in batches:
        rows = index.claim(np.array(batch, np.int64), limit)
        assert rows.tolist() == [first.index(i) + 1 if i in first else 0 for i in batch]
    assert index.ids().tolist() == first


def test_an_index_takes_no_room_for_ids_that_it_knows_or_refuses():
    index = EmbeddingIndex()
    index.claim(np.arange(10))
    index.claim(np.append(np.arange(30_000) % 10, 10))
    index.claim(np.arange(30_000) * 99, limit=20)
    index.claim(np.arange(30_000) * 77, limit=20)
    assert len(pickle.dumps(index)) < 10_000


def test_a_large_index_is_restored_with_the_same_rows():
    ids = np.random.default_rng(0).choice(10**7, 200_000, replace=False)
    index, restored = EmbeddingIndex(), EmbeddingIndex()
    for batch in np.split(ids, 100):
        index.claim(batch)
    restored.restore(index.ids())
    assert np.array_equal(find_rows(restored.arrays, ids), np.arange(1, 200_001))
