"""A crash is a finding."""

import signal
import sys
import time

import pytest
from command_line import episodes
from toy_games import Catch

import spriterl
from spriterl.core.errors import GameCrash
from spriterl.run.storage import episodes as kept


class Fragile(Catch):
    """It breaks in one way at each edge."""

    def step(self, action):
        if self.x + action < 0 and self.time > 8:
            raise IndexError("off the left")
        if self.x + action > 6 and self.time > 8:
            raise KeyError("off the right")
        return super().step(action)


@pytest.mark.parametrize(
    ("agent", "settings", "workers"),
    [("basic", {}, 1), ("random", {}, 1), ("sprite", {"encoder.fit_frames": 50}, 2)],
    ids=["in fitting", "in training", "in a worker"],
)
def test_a_crash_stops_the_run_with_the_users_exception_and_is_kept(
    agent, settings, workers, tmp_path
):
    class Mine(Catch):
        def step(self, action):
            if self.time == 9 and (workers == 1 or self.steps > 600):
                raise IndexError("off the edge")
            return super().step(action)

    with pytest.raises(LookupError, match="off the") as raised:
        spriterl.train(Mine, agent, frames=9000, out=tmp_path, settings=settings, workers=workers)
    (file,) = kept.files(tmp_path / "crashes")
    tape, label = kept.read(file)
    assert len(tape["actions"]) == 10 and "in step" in label.crash
    assert "spriterl" not in label.crash.replace(__file__, "")
    assert f"spriterl replay {file}" in raised.value.__notes__[0]
    assert workers == 1 or str(raised.value.__cause__) == label.crash


@pytest.mark.parametrize("agent", ["basic", "sprite"])
def test_training_goes_on_if_asked_and_lists_each_crash_once(agent, tmp_path):
    settings = {"game.on_crash": "continue"}
    run = spriterl.train(Fragile, agent, episodes=300, out=tmp_path, settings=settings)
    causes = sorted(crash["cause"] for crash in run.crashes)
    assert causes == ["IndexError: off the left", "KeyError: 'off the right'"]
    assert len(episodes(tmp_path)) == 301


@pytest.mark.parametrize("on_crash", ["stop", "continue"])
@pytest.mark.filterwarnings("ignore:this is another game")
def test_a_crash_in_watch_or_explain_is_kept_and_stops_them_only_if_it_would_stop_training(
    on_crash, tmp_path
):
    class Broken(Catch):
        def step(self, action):
            if self.time == 4:
                raise IndexError("off the edge")
            return super().step(action)

    spriterl.train(Catch, "random", episodes=1, out=tmp_path, settings={"game.on_crash": on_crash})
    if on_crash == "stop":
        for command in (spriterl.watch, spriterl.explain):
            with pytest.raises(IndexError, match=r"(?s)off the edge.*spriterl replay"):
                command(tmp_path, env=Broken)
    else:
        with pytest.warns(UserWarning, match="the film ends where the game crashed"):
            assert spriterl.watch(tmp_path, env=Broken)["frames"] == 4
        assert (
            "No episode ended" in spriterl.explain(tmp_path, env=Broken, decisions=14).read_text()
        )
    (file,) = kept.files(tmp_path / "crashes")
    assert len(kept.read(file)[0]["actions"]) == 5


@pytest.mark.parametrize("hang", ["while True: pass", "time.sleep(1000)"])
def test_a_game_that_hangs_is_a_crash_too(hang, tmp_path):
    class Stuck(Catch):
        def step(self, action):
            exec(hang * (self.time == 4), {"time": time})
            return super().step(action)

    if "sleep" in hang and sys.platform == "win32":
        pytest.skip("only a signal ends a sleep")
    with pytest.raises(GameCrash, match=r"(?s)in step.*hung here for 0.5 seconds"):
        spriterl.train(Stuck, "random", out=tmp_path, settings={"game.hang_seconds": 0.5})
    (file,) = kept.files(tmp_path / "crashes")
    assert len(kept.read(file)[0]["actions"]) == 5


def test_test_episodes_obey_the_setting_too(tmp_path):
    settings = {"game.on_crash": "continue", "test.episodes": 60}
    run = spriterl.train(Fragile, "random", episodes=1, out=tmp_path, settings=settings)
    assert len(run.test_scores) == 60 and run.crashes
    assert spriterl.evaluate(tmp_path, episodes=60, env=Fragile)["crashed"] > 0


@pytest.mark.parametrize(
    ("game", "ours"),
    [("freeway", "atari.game.Atari.step"), (Catch, "gymnasium.game._number")],
    ids=["atari", "gym"],
)
def test_a_fault_in_our_code_is_never_kept_as_a_crash(game, ours, tmp_path, monkeypatch):
    monkeypatch.setattr(f"spriterl.games.{ours}", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        spriterl.train(game, "random", out=tmp_path, settings={"game.on_crash": "continue"})
    assert not (tmp_path / "crashes").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_a_game_that_loses_its_helper_to_the_jobs_sigterm_has_not_crashed(tmp_path):
    steps = []

    class Helped(Catch):
        def step(self, action):
            steps.append(action)
            if len(steps) == 25:
                signal.raise_signal(signal.SIGTERM)
                raise BrokenPipeError
            return super().step(action)

    with pytest.raises(KeyboardInterrupt):
        spriterl.train(Helped, "random", episodes=5, out=tmp_path)
    run = spriterl.resume(tmp_path, env=Helped)
    assert (run.frames, run.crashes) == (50, [])
