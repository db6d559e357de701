"""How a user's game is made, copied and closed."""

import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pygame
import pytest
from command_line import document, refusal
from toy_games import Catch, Dot, dot

import spriterl
from spriterl.games.gymnasium.game import GymGame, GymSettings, why_alone


class Closing(Catch):
    closed = False

    def close(self):
        self.closed = True


def test_only_what_a_factory_makes_anew_is_copied_or_closed():
    own, made = Closing(), []

    def anew():
        made.append(Closing())
        return made[-1]

    sources = (own, lambda: own, lambda: gymnasium.Wrapper(own), anew)
    settings = GymSettings(name="")
    assert [bool(why_alone(source, settings)) for source in sources] == [True, True, True, False]
    for source in sources:
        GymGame(settings, np.random.default_rng(0), source).close()
    assert not own.closed and all(env.closed for env in made)


def test_closing_one_copy_leaves_pygame_to_the_others():
    class Tidy(Closing):
        def close(self):
            pygame.quit()

    pygame.font.init()
    assert not why_alone(Tidy, GymSettings(name="")) and pygame.font.get_init()


def game_of(name="", source=None, **settings):
    return GymGame(GymSettings(name=name, **settings), np.random.default_rng(0), source)


def episode(game):
    game.reset()
    outcomes = [game.step(0)]
    while not (outcomes[-1].terminated or outcomes[-1].truncated):
        outcomes.append(game.step(0))
    return sum(outcome.reward for outcome in outcomes), *outcomes[-1][2:4]


class Old:
    """No base class, look-alikes for spaces, `seed`, and four values from `step`."""

    action_space, metadata = SimpleNamespace(n=2), None
    observation_space = SimpleNamespace(low=0, high=255, shape=(48, 64, 3), dtype=np.uint8)

    def __init__(self, limit=False):
        self.limit, self.seeds = limit, []

    def seed(self, seed):
        self.seeds.append(seed)

    def reset(self):
        self.time = 0
        return dot(0)

    def step(self, action):
        self.time += 1
        return dot(self.time), 1, self.time == 10, {"TimeLimit.truncated": self.limit}


class Unseeded(Dot):
    def reset(self):
        return super().reset()


class FourValues(Dot):
    def step(self, action):
        return *super().step(action)[:3], {}


def test_an_older_game_is_seeded_and_its_time_limit_is_no_end():
    old = Old()
    game = game_of(source=old)
    assert episode(game) == (10, True, False) and not game.notes
    np.testing.assert_array_equal(game.full_picture(), dot(10))
    assert old.seeds == [0, np.random.default_rng(0).integers(2**31)]
    assert episode(game_of(source=Old, **{"args.limit": True})) == (10, False, True)


def test_an_older_game_trains_and_is_evaluated_as_an_object(tmp_path):
    run = spriterl.train(Old(), "random", episodes=1, out=tmp_path, progress=False)
    assert (run.game, run.score) == ("gym:Old <in memory>", 10)
    assert spriterl.evaluate(tmp_path, episodes=1, env=Old(), progress=False)["score"] == 10


class Seedless(gymnasium.Wrapper):
    """It resets twice, as some wrappers do to skip a title screen."""

    def reset(self):
        self.env.reset()
        return self.env.reset()


class Forwarding:
    """The older `gym.Wrapper` hands on any keywords and attributes."""

    def __init__(self, env):
        self.env = env

    def __getattr__(self, name):
        return getattr(self.env, name)

    def reset(self, **keywords):
        return self.env.reset(**keywords)

    def render(self, **keywords):
        return self.env.render(**keywords)


def test_an_older_game_renders_its_picture_through_its_wrappers():
    class Rendered(Old):
        metadata = {"render.modes": ["human", "rgb_array"]}  # noqa: RUF012

        def render(self, mode="human"):
            return {"rgb_array": dot(3)}[mode]

    game = game_of(source=Forwarding(Rendered()), picture="render")
    np.testing.assert_array_equal(game.full_picture(), dot(3))


@pytest.mark.parametrize("outer", [gymnasium.wrappers.RecordEpisodeStatistics, Forwarding])
def test_a_seed_reaches_the_game_through_a_seedless_wrapper_in_the_middle(outer):
    middle, bare = Seedless(Catch()), Catch()
    game = game_of(source=outer(middle))
    game.reset()
    bare.reset(seed=(seed := int(np.random.default_rng(0).integers(2**31))))
    np.testing.assert_array_equal(game.full_picture(), bare.reset()[0])
    assert middle.unwrapped.np_random_seed == seed and not game.notes
    assert "reset" not in vars(middle) | vars(middle.env)


def test_a_seedless_game_works_inside_one_of_gymnasiums_wrappers():
    game = game_of(source=gymnasium.wrappers.TimeLimit(Unseeded(reward=1), 4))
    assert episode(game) == (4, False, True) and "takes no seed" in game.notes[0]


class Windowed(Dot):
    metadata = {"render_modes": ["human", "rgb_array"]}  # noqa: RUF012

    def __init__(self, render_mode="human"):
        super().__init__()
        self.render_mode, self.modes = render_mode, [render_mode]

    def step(self, action):
        self.modes.append(self.render_mode)
        return super().step(action)


class Derived(Windowed):
    def __init__(self, **keywords):
        super().__init__(**keywords)


def modes_in_play(**settings):
    episode(game := game_of(**settings))
    game.close()
    return game._env.unwrapped.modes


def test_a_game_whose_default_is_a_window_is_made_without_one(monkeypatch):
    presets = {"render_mode": "human"}
    spec = gymnasium.envs.registration.EnvSpec(
        "Preset-v0", lambda **k: Windowed(**k), kwargs=presets
    )
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    for settings in ({"source": Windowed}, {"source": Derived}, {"name": "gym:Preset-v0"}):
        assert set(modes_in_play(**settings)) == {"rgb_array"}
    assert set(modes_in_play(source=Windowed, **{"args.render_mode": "human"})) == {"human"}


def test_a_game_that_has_its_window_already_is_played_without_and_gets_it_back():
    own = Windowed()
    for source in (lambda: Windowed(), gymnasium.Wrapper(own), lambda: own):
        assert set(modes_in_play(source=source)[1:]) == {"rgb_array"}
        assert own.render_mode == "human"


class Parallel:
    """PettingZoo's spaces are methods."""

    possible_agents = ("left", "right")
    action_space = observation_space = reset = step = print


class Team(Dot):
    n_agents = 3

    def __init__(self):
        super().__init__([gymnasium.spaces.Discrete(2)] * 3)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (Parallel, "is a PettingZoo environment for 2 players. .* with one player"),
        (Team, "is a multi-agent environment for 3 players"),
        (
            lambda: gymnasium.vector.SyncVectorEnv([Dot] * 2),
            r"is a vector environment \(num_envs = 2\). .* a single environment",
        ),
    ],
)
def test_several_players_or_games_are_refused_with_what_is_supported(make, message, tmp_path):
    for source in (make, make()):
        with pytest.raises(spriterl.SpriterlError, match=message):
            spriterl.train(source, "random", out=tmp_path / "run")
        with pytest.raises(spriterl.SpriterlError, match=message):
            spriterl.wrappers.ObjectList(source)


def test_an_id_is_found_in_its_package_and_in_the_older_registry(tmp_path, monkeypatch):
    (tmp_path / "arcadia").mkdir()
    (tmp_path / "arcadia" / "envs.py").write_text("import gym\ngym.ids.add('ArcadiaDot-v1')")
    spec = SimpleNamespace(entry_point=Old, kwargs={}, max_episode_steps=4)
    ids, errors = set(), SimpleNamespace(Error=KeyError)
    gym = SimpleNamespace(ids=ids, error=errors, spec=lambda id: dict.fromkeys(ids, spec)[id])
    monkeypatch.setitem(sys.modules, "gym", gym)
    monkeypatch.syspath_prepend(tmp_path)
    assert episode(game_of("gym:ArcadiaDot-v1")) == (4, False, True)


@pytest.mark.parametrize("cls", [Unseeded, FourValues])
def test_a_game_that_is_partly_older_works_by_its_id(cls, monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Partly-v0", cls, max_episode_steps=6)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    game = game_of("gym:Partly-v0", **{"args.reward": 2})
    assert episode(game) == (12, False, True)
    assert any("takes no seed" in note for note in game.notes) == (cls is Unseeded)


@pytest.mark.parametrize("reward", [np.array([2.0]), np.array([[2]]), [2], np.float32(2)])
def test_a_reward_may_be_an_array_of_one(reward):
    assert episode(game_of(source=Dot(reward=reward)))[0] == 20


class ThreeValues(Dot):
    def step(self, action):
        return super().step(action)[:3]


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (Dot(reward=None), "the reward None; it should be one number"),
        (Dot(reward=np.zeros(2)), r"the reward array\(\[0., 0.\]\); it should be one number"),
        (ThreeValues(), "step gave 3 values"),
        (gymnasium.wrappers.TimeLimit(FourValues(), 5), "step gives four values, inside a wrapper"),
    ],
)
def test_a_step_that_cannot_be_read_is_named(env, message):
    with pytest.raises(spriterl.SpriterlError, match=message):
        episode(game_of(source=env))


def test_a_game_that_exits_is_an_error_that_says_where(tmp_path):
    flags = ["--agent=random", "--frames=100", "--out", tmp_path]
    assert "the game exited, in step (" in refusal("train", "gym:toy_games:Quitting", *flags)


def test_args_reaches_an_argument_that_has_a_settings_name(tmp_path):
    flags = ["--agent=random", "--episodes=1", "--set=game.args.repeat=3", "--out", tmp_path]
    assert document("train", "gym:toy_games:repeating", *flags)["score"] == 30
    assert document("eval", tmp_path, "--episodes=1")["score"] == 30


def test_a_game_is_closed_once_and_a_failure_to_close_costs_nothing(tmp_path):
    closed = []

    class Clumsy(Catch):
        def close(self):
            closed.append(self)
            raise OSError("no window")

    with pytest.warns(UserWarning, match=r"close\(\) raised OSError"):
        assert spriterl.train(Clumsy, "basic", episodes=2, out=tmp_path).episodes == 2
    assert len(closed) == len(set(map(id, closed))) <= 5
