import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from spriterl.agents.deep.image import Difference
from spriterl.agents.deep.replay_buffer import CHUNK, ReplayBuffer
from spriterl.core.state import SEALED
from spriterl.rl.segments import Ending

EPISODE = 7  # steps, with the last


def filled(count, capacity=10**6, byte_limit=10**9, padding=0):
    """Step n has n in its record, as its reward and, but for endings, as its action."""
    replay = ReplayBuffer(capacity, byte_limit)
    for n in range(count):
        ending = Ending(1 + n % 2) if n % EPISODE == EPISODE - 1 else Ending.NONE
        record = np.frombuffer(n.to_bytes(4) + bytes(padding + n % 3), np.uint8)
        replay.add(record, 0 if ending else n, n, ending)
    return replay


def number(record):
    return int.from_bytes(record[:4].tobytes())


def contents(replay):
    return [(m.record.tobytes(), *m[1:]) for m in map(replay.__getitem__, range(len(replay)))]


def test_histories_and_rewards_stay_inside_their_episode_after_old_chunks_are_forgotten():
    replay = filled(3 * CHUNK + 10, capacity=CHUNK)
    indices = replay.sample(20_000, 4, 3, np.random.default_rng(0))
    numbers = {number(replay[index].record): index for index in indices}
    whole = [n for n in range(2 * CHUNK, 3 * CHUNK + 7) if n - min(n % EPISODE, 3) >= 2 * CHUNK]
    assert sorted(numbers) == [n for n in whole if n % EPISODE != EPISODE - 1]
    for n, index in numbers.items():
        own = range(n - n % EPISODE, n - n % EPISODE + EPISODE)
        assert replay[index].action == n
        assert [*map(number, replay.records(index, 4))] == [m for m in own if n - 4 < m <= n]
        assert replay.rewards_after(index, 3) == [m for m in own if n < m <= n + 3]


def test_large_records_are_bounded_by_their_bytes():
    replay = filled(5 * CHUNK, byte_limit=250 * CHUNK, padding=100)
    assert (len(replay), number(replay[0].record)) == (2 * CHUNK, 3 * CHUNK)


@pytest.mark.parametrize("count", [0, 10, CHUNK, 3 * CHUNK + 10])
def test_a_restored_replay_holds_the_same_steps_under_the_same_names(count):
    replay, restored = filled(count, capacity=2 * CHUNK), ReplayBuffer(2 * CHUNK, 10**9)
    restored.restore(replay.state())
    assert contents(restored) == contents(replay)
    assert restored.state().keys() == replay.state().keys()


def test_a_sealed_chunk_never_changes():
    early, late = filled(2 * CHUNK + 1).state(), filled(3 * CHUNK, capacity=2 * CHUNK).state()
    (shared,) = (name for name in early if SEALED in name and name in late)
    assert early[shared].tobytes() == late[shared].tobytes()


@given(arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=9)), st.data())
def test_a_frame_comes_back_from_its_difference_unchanged(reference, data):
    frame = reference ^ data.draw(arrays(np.uint8, reference.shape, fill=st.just(0)))
    code = Difference(reference)
    np.testing.assert_array_equal(code.expand(code.compress(frame)), frame)


def test_a_record_grows_with_what_differs_and_not_with_the_frame():
    background = np.random.default_rng(0).integers(256, size=(160, 160, 3), dtype=np.uint8)
    frame = background.copy()
    frame[30:46, 51:67] = 0
    assert len(Difference(background).compress(frame)) < 1.5 * 16 * 16 * 3
