"""A search teaches the bot a game whose one reward random play does not reach."""

import shutil

import pytest

import spriterl
from spriterl.run import assembly
from spriterl.run.config.config import new_config
from spriterl.run.storage.folder import RunFolder
from spriterl.run.training import teaching

GAME = "gym:corridor:Corridor"
SETTINGS = {"game.max_frames": 60, "game.copies": 2, "test.episodes": 0, "encoder.fit_frames": 300}


@pytest.mark.parametrize(
    ("given", "allowed"),
    [
        ({}, True),
        ({"search": "off"}, False),
        ({"frames": 5000}, False),
        ({"game": "pong"}, False),
        ({"game": "gym:CartPole-v1"}, False),
        ({"protocol": "gameworld"}, False),
    ],
)
def test_only_a_users_own_game_under_no_protocol_is_searched(given, allowed):
    usual = new_config({"game": "battle-city"})
    agent = assembly.build_agent(usual, assembly.build_game(usual, "train"))
    config = new_config({"game": GAME, "frames": 100_000} | given)
    assert teaching.may_search(config, agent) == allowed


@pytest.mark.filterwarnings("ignore:an episode was cut")
def test_the_bot_learns_the_way_and_a_resumed_run_goes_on_as_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "LEAST_DECISIONS", 1)
    monkeypatch.setattr(teaching, "SHARE", 0.7)
    monkeypatch.setattr("spriterl.rl.demonstrations._LEAST", 20_000)
    given = {"workers": 1, "progress": False}
    run = spriterl.train(GAME, frames=12_000, out=tmp_path / "a", settings=SETTINGS, **given)
    found = teaching.summary(RunFolder(run.out))
    assert found["score"] == 1 and 0 < found["frames"] < run.frames < 13_100
    assert max(run.scores) == 1
    shutil.copytree(run.out, tmp_path / "b")
    whole = spriterl.resume(run.out, frames=16_000, **given)
    spriterl.resume(tmp_path / "b", frames=14_000, **given)
    broken = spriterl.resume(tmp_path / "b", frames=16_000, **given)
    assert broken.scores == whole.scores != run.scores
