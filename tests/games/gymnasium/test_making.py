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
from spriterl.games.gymnasium.game import GymGame, GymSettings, can_be_copied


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
    assert [can_be_copied(source, settings) for source in sources] == [False, False, False, True]
    for source in sources:
        GymGame(settings, np.random.default_rng(0), source).close()
    assert not own.closed and all(env.closed for env in made)


def test_closing_one_copy_leaves_pygame_to_the_others():
    class Tidy(Closing):
        def close(self):
            pygame.quit()

    pygame.font.init()
    assert can_be_copied(Tidy, GymSettings(name="")) and pygame.font.get_init()


def game_of(name="", source=None, **settings):
    return GymGame(GymSettings(name=name, **settings), np.random.default_rng(0), source)


def episode(game):
    game.reset()
    outcomes = [game.step(0)]
    while not (outcomes[-1].terminated or outcomes[-1].truncated):
        outcomes.append(game.step(0))
    return sum(outcome.reward for outcome in outcomes), *outcomes[-1][2:]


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
