import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
import toy_games  # noqa: F401
from gymnasium.utils.env_checker import check_env

import spriterl
from spriterl.wrappers import ObjectGrid, ObjectList, SparseFeatures

WRAPPERS = [ObjectList, ObjectGrid, SparseFeatures]
pytestmark = pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")


def wrapped(wrapper, **arguments):
    game = gymnasium.make("toy_games:Catch-v0", render_mode="rgb_array")
    return wrapper(game, fit_steps=200, **arguments)


def trace(env):
    return [env.reset(seed=3)[0], *(env.step(1)[0] for _ in range(5))]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_passes_gymnasiums_checks_and_its_copies_see_the_same(wrapper):
    env = wrapped(wrapper)
    check_env(env, skip_close_check=True)
    expected = trace(env)
    assert not np.array_equal(expected[0], expected[-1])
    for copy in (pickle.loads(pickle.dumps(env)), gymnasium.make(env.spec)):
        np.testing.assert_array_equal(trace(copy), expected)
    assert env.render().shape == (48, 48, 3)


def test_the_list_and_the_grid_hold_the_ball_where_it_is():
    listed, gridded = wrapped(ObjectList), wrapped(ObjectGrid, cells=8)
    rows, grid = trace(listed)[-1], trace(gridded)[-1]
    x, y = 6 * listed.unwrapped.ball + 5.5, 18.5
    ball = min(rows[rows[:, 0] > 0], key=lambda row: row[3])
    assert rows[:, 0].sum() == grid.sum() == 2
    np.testing.assert_allclose(ball[2:], [x / 24 - 1, y / 24 - 1, 1 / 16, 1 / 16, 0, 1], atol=1e-6)
    assert grid[int(y // 6), int(x // 6), round(128 * ball[1])] == 1


def test_workers_under_spawn_agree_with_a_saved_finder(tmp_path):
    env = wrapped(ObjectList)
    env.finder.save(tmp_path / "finder")
    makers = [
        partial(gymnasium.make, wrapped(ObjectList, **given).spec)
        for given in ({}, {"finder": tmp_path / "finder"})
    ]
    workers = gymnasium.vector.AsyncVectorEnv(makers, context="spawn")
    try:
        np.testing.assert_array_equal(workers.reset(seed=[3, 3])[0], [env.reset(seed=3)[0]] * 2)
    finally:
        workers.close()


def test_copies_that_are_not_seeded_play_different_episodes():
    starts = {wrapped(ObjectList).reset()[0].tobytes() for _ in range(6)}
    assert len(starts) > 1  # all six alike by chance: 1 in 49⁵


def test_a_stock_atari_id_works_and_an_even_frameskip_is_warned_of():
    with pytest.warns(UserWarning, match="flickers"):
        env = ObjectList(gymnasium.make("ale_py:ALE/Freeway-v5"), fit_steps=200)
    assert env.reset(seed=0)[0][:, 0].sum() >= 8


def test_a_game_with_no_picture_is_told_to_render_one():
    with pytest.raises(spriterl.SpriterlError, match="render_mode='rgb_array'"):
        ObjectList(gymnasium.make("CartPole-v1"))
