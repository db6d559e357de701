import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import FrameStackObservation, MaxAndSkipObservation, RecordEpisodeStatistics
from toy_games import Dot, dot, showing

import spriterl
from spriterl.wrappers import ObjectGrid, ObjectList, Picture, SparseFeatures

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
    for twin in (pickle.loads(pickle.dumps(env)), gymnasium.make(env.spec)):
        np.testing.assert_array_equal(trace(twin), expected)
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


def test_our_own_atari_game_is_copied_in_mid_episode_and_rebuilt_from_its_spec():
    env = ObjectList(spriterl.make_env("pong", settings={"game.repeat": 3}), fit_steps=60)
    twins = [copy.deepcopy(env), gymnasium.make(type(env.spec).from_json(env.spec.to_json()))]
    for one in (env, *twins):
        trace(one)
    twins.append(pickle.loads(pickle.dumps(env)))
    steps = [[one.step(2 + n // 3 % 2)[::4] for n in range(40)] for one in (env, *twins)]
    assert steps[0][-1][0].any()
    for other in steps[1:]:
        np.testing.assert_equal(other, steps[0])


class Monitor(gymnasium.Wrapper):
    """It has the name of Stable-Baselines3's, which takes seconds to import."""

    def step(self, action):
        self.log(action)
        return self.env.step(action)


class Logging(gymnasium.Wrapper):
    def step(self, action):
        self.actions.append(action)
        return self.env.step(action)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_fitting_passes_the_records_by_but_not_the_wrappers_around_them(wrapper):
    statistics = RecordEpisodeStatistics(Dot())
    monitor, logged = Monitor(statistics), []
    monitor.log = lambda action: logged.append(action)
    own = Logging(showing(monitor, lambda picture: picture[10:, :, 1]))
    own.actions = []
    env = wrapper(FrameStackObservation(own, 4), fit_steps=100)
    env.reset(seed=0)
    assert (statistics.episode_count, logged, own.actions) == (0, [], [])
    for _ in range(10):
        env.step(1)
    assert (statistics.episode_count, logged, own.actions) == (1, [1] * 10, [1] * 10)


class Older:
    """It has no base class, takes no seed, and gives no info and four values."""

    action_space, observation_space = Dot().action_space, Dot().observation_space

    def reset(self):
        self.game = Dot()
        return self.game.reset()[0]

    def step(self, action):
        return *self.game.step(action)[:3], {}


class Seedless(gymnasium.Wrapper):
    def reset(self):
        return self.env.reset()


@pytest.mark.parametrize("wrapper", [Picture, partial(ObjectList, fit_steps=50)])
def test_a_wrapper_takes_what_train_takes(wrapper):
    expected = trace(wrapper(Dot()))
    for game in (Older(), Older, RecordEpisodeStatistics(Seedless(Dot()))):
        np.testing.assert_array_equal(trace(wrapper(game)), expected)
    named, made = "gym:toy_games:Dot", spriterl.make_env("gym:toy_games:Dot")
    np.testing.assert_array_equal(trace(wrapper(named)), trace(wrapper(made)))


def test_fitting_is_not_shown_in_the_users_window():
    game, modes = Dot(), []
    game.render_mode = "human"
    watched = showing(game, lambda picture: modes.append(game.render_mode) or picture)
    modes.clear()
    ObjectList(watched, fit_steps=50).reset()
    assert modes[-1] == "human" and "human" not in modes[:-1]


def test_a_stack_shows_its_newest_frame_alone():
    env = FrameStackObservation(showing(Dot(), lambda picture: picture[..., 1]), 4)
    rows = trace(ObjectList(env, fit_steps=100))[-1]
    np.testing.assert_allclose(rows[rows[:, 0] > 0][:, [2, 4]], [[22 / 32 - 1, 4 / 64]])


def test_a_picture_in_doubt_is_settled_by_the_wrapper_that_the_message_names():
    def planes():
        return showing(Dot(), lambda picture: picture[..., ::-2].copy())

    with pytest.raises(spriterl.SpriterlError, match=r"Picture\(env, picture_layout='hws'\)"):
        ObjectList(planes()).reset()
    env = Picture(planes(), picture_layout="hws")
    check_env(env, skip_render_check=True)
    np.testing.assert_array_equal(trace(env)[-1], dot(5, 255))


@pytest.mark.parametrize(
    ("wrapper", "change", "message"),
    [
        (ObjectList, np.zeros_like, "was blank in 100 steps"),
        (SparseFeatures, lambda picture: picture // 255, "was blank"),
        (ObjectGrid, lambda _: dot(3), "never changed"),
    ],
)
def test_a_picture_with_nothing_to_learn_from_is_warned_of_at_once(wrapper, change, message):
    with pytest.warns(UserWarning, match=message):
        wrapper(showing(Dot(), change), fit_steps=100).reset()


@pytest.mark.filterwarnings("error")
def test_no_object_is_warned_of_and_a_sound_game_is_not():
    class Blind(ObjectList):
        def _observe(self, frame):
            return 0 * super()._observe(frame)

    ObjectList(Dot(), fit_steps=100).reset()
    with pytest.raises(UserWarning, match="no object was found"):
        Blind(Dot(), fit_steps=100).reset()


class Screens(SparseFeatures):
    def _observe(self, frame):
        return frame


def test_on_atari_a_wrapper_sees_what_the_wrappers_inside_it_give():
    def game():
        return gymnasium.make("ale_py:ALE/Asteroids-v5", frameskip=1, repeat_action_probability=0)

    def features(inner):
        env = SparseFeatures(inner, "basic", fit_steps=2)
        env.reset(seed=0)
        return [set(env.step(0)[0]) for _ in range(8)]

    bare = features(game())
    assert features(gymnasium.Wrapper(game())) == bare
    assert features(FrameStackObservation(game(), 2)) == bare
    assert len(set(map(frozenset, bare))) > 1
    # Rocks and the ship are drawn on alternate frames.
    pooled = Screens(MaxAndSkipObservation(game(), 4), fit_steps=2)
    beside = MaxAndSkipObservation(game(), 4)
    np.testing.assert_array_equal(trace(pooled)[-1] > 0, trace(beside)[-1].any(2))
