"""The protocols and suites of Gameworld and Procgen."""

import pytest
import toy_games
from command_line import command, document, refusal

from spriterl.analysis.reports import published
from spriterl.analysis.reports.runs import read_run
from spriterl.run.config.config import new_config
from spriterl.suites.definition import read_suite

TRAIN = ["train", "gym:toy_games:Dot", "--protocol=gameworld", "--agent=basic", "--frames=333"]
FITTING = "--set=encoder.fit_frames=45"
ROUNDS = ["--set=learner.name=network", "--set=agent.learn_every=20"]


@pytest.fixture
def numbered_rewards(monkeypatch):
    """The n-th step of all copies together gives n, so only the right steps give the right sum."""
    steps, step = [], toy_games.Dot.step

    def numbered(game, action):
        picture, _, *rest = step(game, action)
        steps.append(action)
        return picture, len(steps), *rest

    monkeypatch.setattr(toy_games.Dot, "step", numbered)
    return steps


@pytest.mark.parametrize("flags", [[], ROUNDS])
def test_the_score_is_the_sum_of_the_first_rewards_with_fitting(flags, numbered_rewards, tmp_path):
    result = document(*TRAIN, FITTING, *flags, "--out", tmp_path)
    assert result["fit_frames"] == 45 and len(numbered_rewards) > 333
    assert result["score"] == 333 * 334 / 2 == read_run(tmp_path).score
    assert document("resume", tmp_path)["score"] == result["score"]
    assert "cannot change" in refusal("resume", tmp_path, "--frames=500")


def test_a_stopped_run_is_summed_from_its_start(tmp_path):
    words = [*TRAIN, FITTING, "--set=game.args.reward=2", "--out", tmp_path]
    assert "not comparable" not in command(*words).out
    (tmp_path / "result.json").unlink()
    assert "has no sum" in command("report", tmp_path, "--out", tmp_path / "report").err
    assert document("resume", tmp_path)["score"] == 666


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--set=encoder.fit_frames=333"], "over fitting's 333 frames"),
        ([FITTING, *ROUNDS, "--set=game.copies=2"], "game.copies should be 1"),
    ],
)
def test_a_run_whose_sum_would_mislead_is_refused(flags, cause, tmp_path):
    assert cause in refusal(*TRAIN, *flags, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_gymnasium_protocol_is_refused_on_atari():
    assert "not for pong" in refusal("train", "pong", "--protocol=procgen")


def test_fewer_levels_are_not_passed_off_as_procgens_protocol():
    run = {"game": "gym:procgen-maze-v0", "protocol": "procgen"}
    assert new_config(run).changed() == {}
    assert new_config(run, {"game.args.num_levels": 200}).changed() == {"game.args.num_levels": 200}


@pytest.mark.parametrize(("name", "games", "seeds"), [("gameworld", 10, 10), ("procgen", 16, 1)])
def test_every_game_of_a_benchmarks_suite_has_published_scores(name, games, seeds):
    suite = read_suite(name, {})
    assert (len(suite.games), len(suite.seeds), suite.fixed) == (games, seeds, {"protocol": name})
    assert all(published.of_agents(game, name) for game in suite.games)
