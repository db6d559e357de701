import gymnasium
import numpy as np
import pytest
from command_line import SHORT, document
from gymnasium.utils.env_checker import check_env

import spriterl
from spriterl.analysis.reports import published
from spriterl.analysis.reports.statistics import trailing_mean


def play(agent, env):
    observation, _ = env.reset()
    agent.reset()
    score, over = 0, False
    while not over:
        observation, reward, terminated, truncated, _ = env.step(agent.act(observation))
        score, over = score + reward, terminated or truncated
    return score


def test_a_loaded_agent_in_make_env_plays_as_it_does_in_eval(tmp_path):
    settings = SHORT | {"game.max_frames": 800, "test.episodes": 0}
    spriterl.train(
        "asterix", "bpro", protocol="ale2013", frames="5k", out=tmp_path, settings=settings
    )
    agent = spriterl.load(tmp_path, seed=5)
    env = spriterl.make_env("asterix", protocol="ale2013", settings={"game.max_frames": 800})
    scores = [play(agent, env) for _ in range(5)]
    assert scores == document("eval", tmp_path, "--episodes", 5, "--seed", 5)["scores"]
    assert len(set(scores)) > 1


def test_a_loaded_agent_names_the_observation_that_it_wants(tmp_path):
    run = spriterl.train("pong", "basic", episodes=2, out=tmp_path, settings=SHORT, progress=False)
    assert (len(run.scores), run.frames, run.out) == (2, 600, tmp_path)
    with pytest.raises(spriterl.SpriterlError, match=r"uint8 array of shape \(210, 160\)"):
        spriterl.load(tmp_path).act(np.zeros((84, 84), np.uint8))


def test_battle_city_is_registered_with_gymnasium():
    env = gymnasium.make("spriterl/BattleCity-v0", map=1, interference=3, blur=0)
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0].shape == (160, 160, 3)


def test_the_public_names_are_few_and_all_there():
    classes = ["ObjectFinder", "Run", "SpriterlError"]
    functions = ["evaluate", "explain", "load", "make_encoder", "make_env", "resume", "train"]
    functions += ["check", "export", "play", "playtest", "record", "register", "replay", "watch"]
    assert dir(spriterl) == sorted([*classes, *functions, "parts", "wrappers"])
    assert all(callable(getattr(spriterl, name)) for name in [*classes, *functions])


def test_published_scores_are_those_of_the_runs_protocol():
    found = {score.agent: score.score for score in published.scores("seaquest", "ale2013")}
    assert (found["basic"], found["bpro"]) == (579.0, 715.0)
    assert "dqn" not in found
    first = published.scores("asterix", "ale2018")[0]
    assert (first.agent, first.budget, first.score) == ("blob-prost", "10M frames", 2146.8)
    assert published.scores("tetris", "ale2018") == published.scores("battle-city", None) == []


def test_the_curve_is_a_trailing_mean():
    assert trailing_mean([2, 4, 6, 20], 3).tolist() == [2, 3, 4, 10]
    assert trailing_mean([2, 4], 3).tolist() == [2, 3]
