import json
from dataclasses import asdict
from itertools import product

import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete
from toy_games import Dot

import spriterl
from spriterl.games.gymnasium.actions import ActionMap, action_map
from spriterl.games.gymnasium.game import GymGame, GymSettings

CAR = Box(np.float32([-1, 0, 0]), np.float32([1, 1, 1]))


@pytest.mark.parametrize(
    ("space", "wanted", "expected"),
    [
        (Discrete(3, start=10), "auto", [10, 11, 12]),
        (Discrete(5000), [7, 4000], [7, 4000]),
        (MultiBinary(2), "auto", [[0, 0], [1, 0], [0, 1], [1, 1]]),
        (MultiBinary(3), 4, [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]),
        (MultiDiscrete([2, 2], start=[-1, 5]), "auto", [[-1, 5], [0, 5], [-1, 6], [0, 6]]),
        (Box(-2, 2, (1,)), "auto", [[0], [-2], [2]]),
        (Box(-2, 2, (1,)), 5, [[0], [-2], [-1], [1], [2]]),
        (Box(-1, 3, (1,)), "auto", [[0], [-1], [3]]),
        (Box(-np.inf, np.inf, ()), "auto", [0, -1, 1]),
        (Box(4, 5, (1, 1), np.int8), "auto", [[[4]], [[5]]]),
        (CAR, [[0, 0.3, 0], [-1, 0, 0]], [[0, 0.3, 0], [-1, 0, 0]]),
    ],
)
def test_worked_examples_which_stay_the_games_own_actions_through_json(space, wanted, expected):
    actions = ActionMap(**json.loads(json.dumps(asdict(action_map(space, wanted)))))
    assert actions.choices == expected
    assert all(space.contains(actions.own(n)) for n in range(len(expected)))


def test_few_controls_give_every_combination_and_many_those_that_move_the_fewest():
    every = product([-1, 0, 1], [0, 0.5, 1], [0, 0.5, 1])
    assert sorted(map(tuple, action_map(CAR).choices)) == list(every)
    pressed = np.sum(action_map(MultiBinary(12)).choices, 1)
    assert np.bincount(pressed).tolist() == [1, 12, 66]
    assert len(action_map(Box(-1, 1, (17,))).choices) == 1 + 2 * 17
    assert len(action_map(Discrete(1024)).choices) == 1024


@pytest.mark.parametrize(
    ("space", "wanted", "message"),
    [
        (Dict(a=Discrete(2)), "auto", "needs Discrete, MultiDiscrete, MultiBinary or Box"),
        (Discrete(10**9), "auto", "over 1024 choices"),
        (Discrete(3), [0.5], "has 0.5, which is not in"),
        (CAR, [[0, 2, 0]], "which is not in"),
        (CAR, [[0, 1]], "which is not in"),
        (CAR, ["left"], "which is not in"),
    ],
)
def test_what_is_not_the_games_is_refused(space, wanted, message):
    with pytest.raises(spriterl.SpriterlError, match=message):
        action_map(space, wanted)


def test_a_run_and_its_loaded_agent_give_the_game_its_own_actions(tmp_path):
    env, settings = Dot(CAR), {"game.action_choices": "[0, 1, 0], [-1, 0, 0]"}
    spriterl.train(env, "random", frames=50, out=tmp_path, settings=settings, progress=False)
    taken = [*env.taken, spriterl.load(tmp_path, env=env).act(env.reset()[0])]
    assert {(a.dtype.name, *a) for a in taken} == {("float32", 0, 1, 0), ("float32", -1, 0, 0)}


def made(name, source=None):
    return GymGame(GymSettings(name=name), np.random.default_rng(0), source)


def test_the_choices_are_told():
    assert made("", Dot(MultiBinary(2))).notes == [
        "The game's actions become 4 choices: [0, 0], [1, 0], [0, 1], [1, 1]. "
        "game.action_choices takes another number, or a list."
    ]


def test_a_games_own_keys_get_pygames_names():
    assert made("gym:MountainCar-v0").action_keys == [{"left"}, set(), {"right"}]
    assert made("gym:ALE/Breakout-v5").action_keys == [set(), {"space"}, {"d"}, {"a"}]
    assert not made("", Dot()).action_keys
