"""A score comes with its conditions, and a run says what it sees and what went wrong."""

import json

import numpy as np
import pytest
from command_line import command, document, episodes, refusal
from PIL import Image
from toy_games import Catch, Coin

import spriterl

CATCH = "gym:toy_games:Catch-v0"


class Paying(Catch):
    def __init__(self, prize):
        super().__init__()
        self.prize = prize

    def step(self, action):
        picture, reward, *rest = super().step(action)
        return picture, reward * self.prize, *rest


def test_every_score_names_what_was_changed_and_what_was_cut(tmp_path):
    flags = ["--agent=random", "--episodes=1", "--set=game.sticky=0", "--set=game.max_frames=50"]
    changed = {"game.sticky": 0, "game.max_frames": 50}
    trained = command("train", "pong", *flags, "--out", tmp_path).out
    evaluated = command("eval", tmp_path, "--episodes=2").out
    for text in (trained, evaluated):
        assert "pong under ale2018, with game.sticky=0.0, game.max_frames=50" in text
    assert "cut at the cap, game.max_frames: 2 of 2 episodes" in evaluated
    assert json.loads((tmp_path / "result.json").read_text())["changed"] == changed
    for words in (["resume"], ["eval", "--episodes=1"], ["watch", "--seconds=1"]):
        assert document(*words, tmp_path)["changed"] == changed
    tanks = ["battle-city", "--agent=random", "--episodes=1", "--set=game.blur=2"]
    assert document("train", *tanks, "--out", tmp_path / "b")["changed"] == {"game.blur": 2}


def test_episodes_that_are_one_and_the_same_are_said_to_be(tmp_path, monkeypatch):
    short = {"game.max_frames": 50, "test.episodes": 0, "encoder.fit_frames": 0}
    spriterl.train("pong", "basic", protocol="ale2013", episodes=1, out=tmp_path, settings=short)
    assert document("eval", tmp_path, "--episodes=3")["distinct_episodes"] == 3
    monkeypatch.setattr("spriterl.rl.policy.epsilon_greedy", lambda *_: 0)
    assert "3 episodes were one and the same" in command("eval", tmp_path, "--episodes=3").out


@pytest.mark.parametrize("agent", ["sprite", "basic"])
def test_the_size_of_the_rewards_changes_nothing_but_the_scores(agent, tmp_path):
    scores = []
    for prize in (1, 2.0**-40, 2.0**664):  # about 1e-12 and 1e200
        out = tmp_path / str(len(scores))
        spriterl.train(lambda p=prize: Paying(p), agent, episodes=120, out=out, progress=False)
        scores.append([float(row.split(",")[2]) / prize for row in episodes(out)[1:]])
    assert sum(scores[0]) > 10
    np.testing.assert_allclose(scores[1:], [scores[0]] * 2)


@pytest.mark.parametrize(
    ("shade", "agent", "words"),
    [
        (lambda game: 0, "basic", "was blank"),
        (lambda game: np.arange(48)[:, None, None], "sprite", "never changed"),
        (lambda game: game.time + np.arange(48)[:, None, None], "sprite", "no object"),
    ],
)
def test_a_run_that_sees_nothing_says_so_and_shows_it(shade, agent, words, tmp_path):
    class Dull(Catch):
        def render(self):
            return (np.zeros((48, 48, 3)) + shade(self)).astype(np.uint8)

    with pytest.warns(UserWarning, match=words):
        spriterl.train(Dull, agent, episodes=1, out=tmp_path, progress=False)
    assert Image.open(tmp_path / "sees.png").height == 288


def test_a_failed_picture_or_a_damaged_result_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("spriterl.analysis.reports.curve.save_curve", lambda *_: 1 / 0)
    with pytest.warns(UserWarning, match="a picture could not be made"):
        document("train", CATCH, "--agent=random", "--episodes=3", "--out", tmp_path)
    monkeypatch.undo()
    whole = (tmp_path / "result.json").read_text()
    for damaged in (whole[:20], "[]", '{"dropped": 7}'):
        (tmp_path / "result.json").write_text(damaged)
        assert document("eval", tmp_path, "--episodes=1")["frames"] == 30
        document("resume", tmp_path)
        assert (tmp_path / "result.json").read_text() == whole


def test_the_wrong_game_is_named_as_the_cause(tmp_path):
    spriterl.train(Catch, "random", episodes=1, out=tmp_path, progress=False)
    with pytest.warns(UserWarning) as said:
        assert spriterl.evaluate(tmp_path, env=Coin, episodes=1)["game"].startswith("gym:Coin")
    assert "the game lacks action -1" in str(said[0].message)
    assert "named twice" in refusal("train", "pong", "--set=game.name=asterix", "--out", tmp_path)
