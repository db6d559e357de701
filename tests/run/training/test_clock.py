"""`--minutes` is a budget on the clock, which the run stores as the frames that it reached."""

import json
import os
import signal

import numpy as np
import pytest
from command_line import outcome, refusal
from toy_games import Catch

import spriterl

FIT = {"encoder.fit_frames": 200}


@pytest.fixture
def slow(monkeypatch):
    """Give a game whose every step takes a tenth of a second on the run's clock."""

    class Slow(Catch):
        seconds, stop_at = 0.0, None

        def step(self, action):
            Slow.seconds = round(Slow.seconds + 0.1, 1)
            if Slow.seconds == Slow.stop_at:
                os.kill(os.getpid(), signal.SIGINT)
            return super().step(action)

    monkeypatch.setattr("spriterl.run.training.clock.perf_counter", lambda: Slow.seconds)
    monkeypatch.setattr("spriterl.run.final_test.play._has_verdict", lambda _: True)
    return Slow


def stored(folder):
    return json.loads((folder / "config.json").read_text())


def test_the_whole_command_takes_that_long_and_its_frames_repeat_it(slow, tmp_path):
    timed = spriterl.train(slow, minutes=5, out=tmp_path / "timed", settings=FIT, progress=False)
    assert slow.seconds == pytest.approx(300, rel=0.15)
    config = stored(timed.out)
    settings = FIT | {"agent.epsilon_decisions": config["agent"]["epsilon_decisions"]}
    again = spriterl.train(slow, frames=config["frames"], out=tmp_path / "again", settings=settings)
    np.testing.assert_equal(outcome(timed.out), outcome(again.out))
    assert spriterl.resume(timed.out, env=slow).frames == timed.frames


def test_resume_trains_for_so_many_more_minutes(slow, tmp_path):
    untested = {"test.episodes": 0}
    spriterl.train(slow, "random", episodes=3, out=tmp_path, settings=untested)
    run = spriterl.resume(tmp_path, minutes="0.5", env=slow)
    assert run.frames == pytest.approx(30 + 300, abs=10) and stored(tmp_path)["episodes"] is None


def test_a_stopped_run_keeps_the_frames_that_it_would_have_reached(slow, tmp_path):
    slow.stop_at = 20
    with pytest.raises(KeyboardInterrupt):
        spriterl.train(slow, "random", minutes=1, out=tmp_path, settings={"test.episodes": 0})
    assert spriterl.resume(tmp_path, env=slow).frames == pytest.approx(600, abs=10)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--minutes=0"], "should be above 0"),
        (["--minutes=nan"], "finite"),
        (["--minutes=5m"], "minutes = '5m'"),
        (["--minutes=5", "--frames=100"], "not two of them"),
        (["--minutes=5", "--protocol=atari100k"], "takes no minutes"),
    ],
)
def test_a_bad_budget_is_refused_before_a_folder_is_made(flags, words, tmp_path):
    assert words in refusal("train", "pong", "--agent=random", *flags, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
