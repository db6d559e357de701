"""The rules of `dopamine` and `atari100k`."""

import json
from pathlib import Path

import numpy as np
import pytest
from command_line import command, document, refusal

from spriterl.analysis.reports.runs import read_run
from spriterl.analysis.reports.statistics import training_scores
from spriterl.games.atari.game import Atari
from spriterl.run import train as run
from spriterl.run.config.config import new_config
from spriterl.run.storage.log import EpisodeLog

STRICT = ["train", "breakout", "--protocol=atari100k", "--set=test.episodes=1"]
ROUNDS = ["--set=learner.name=network", "--set=agent.learn_every=20"]


@pytest.mark.parametrize("flags", [[], [*ROUNDS, "--set=game.copies=7"]])
def test_atari100k_takes_no_more_than_its_budget_before_the_test(flags, tmp_path, monkeypatch):
    frames, step, test = [], Atari.step, run._test
    before_test = []

    def counted(game, action):
        frames.append((outcome := step(game, action)).frames)
        return outcome

    monkeypatch.setattr(Atari, "step", counted)
    monkeypatch.setattr(run, "_test", lambda *a: before_test.append(len(frames)) or test(*a))
    monkeypatch.setattr(
        "spriterl.analysis.run_output.first_look", lambda *_: pytest.fail("it plays too")
    )
    words = [*STRICT, "--agent=basic", "--frames=2000", "--set=game.max_frames=400", *flags]
    result = document(*words, "--out", tmp_path)
    assert 250 < before_test[0] <= 2000 / 4
    assert result["fit_frames"] >= 400 and result["frames"] + result["fit_frames"] <= 2000
    assert read_run(tmp_path).finished
    assert document("resume", tmp_path)["frames"] == result["frames"]


def test_a_tested_run_has_a_score_though_no_training_episode_ended(tmp_path):
    result = document(*STRICT, "--agent=random", "--frames=200", "--out", tmp_path)
    assert (result["episodes"], result["scored_episodes"]) == (0, 1)
    assert read_run(tmp_path).score == result["score"]


def test_fitting_that_would_pass_a_strict_budget_is_refused(tmp_path):
    flags = ["--agent=basic", "--set=encoder.fit_frames=400k", "--out", tmp_path / "run"]
    assert "the budget covers fitting" in refusal(*STRICT, *flags)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("episodes", "counted"), [(1, 1), (20, 4), (100, 10), (200, 10)])
def test_dopamines_score_is_of_the_last_fifth_up_to_a_million_frames(episodes, counted):
    frames, scores = 100_000 * np.arange(1, episodes + 1), np.arange(episodes) ** 2.0
    assert EpisodeLog([*frames], [*scores]).recent(10**6) == [*scores[-counted:]]
    assert training_scores(frames, scores, 10**6)[-1] == pytest.approx(scores[-counted:].mean())


def test_train_under_dopamine_shows_each_published_agent_at_its_nearest_budget(tmp_path):
    flags = ["--agent=random", "--protocol=dopamine", "--episodes=10", "--set=game.max_frames=100"]
    text = command("train", "pong", *flags, "--out", tmp_path).out
    assert "the mean of the last 2 training episodes" in text
    assert json.loads((tmp_path / "result.json").read_text())["scored_episodes"] == 2
    (line,) = (line for line in text.splitlines() if "dreamerv3" in line)
    assert "1M frames" in line and "all 18 actions" in line


def test_another_mode_is_not_passed_off_as_the_published_game(tmp_path):
    flags = ["--agent=random", "--episodes=1", "--set=game.mode=4"]
    text = command("train", "breakout", *flags, "--out", tmp_path / "run").out
    assert "under ale2018, with game.mode=4" in text
    assert "not comparable: this run changed game.mode" in text
    page = document("report", tmp_path / "run", "--out", tmp_path / "report")["page"]
    assert "ale2018, mode=4" in Path(page).read_text("utf-8")
    assert not new_config({"game": "breakout", "game.mode": 0, "game.difficulty": "0"}).changed()
