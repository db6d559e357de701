"""Games that allow one instance in a process."""

import gymnasium
import numpy as np
import pytest
from command_line import outcome
from toy_games import Catch

import spriterl

SHORT = {"encoder.fit_frames": 100}


@pytest.fixture
def console(monkeypatch):
    class Console(Catch):
        """It refuses a second instance until the first is closed, as stable-retro does."""

        running = False

        def __init__(self):
            if Console.running:
                raise RuntimeError("one emulator to a process")
            Console.running = True
            super().__init__()

        def close(self):
            Console.running = False

    spec = gymnasium.envs.registration.EnvSpec("Console-v0", Console)
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    return Console


def test_it_gives_the_run_of_one_copy_of_an_ordinary_game_and_is_closed(console, tmp_path, capsys):
    single = SHORT | {"game.copies": 1}
    spriterl.train(Catch, episodes=12, out=tmp_path / "usual", settings=single, progress=False)
    spriterl.train("gym:Console-v0", episodes=6, out=(run := tmp_path / "run"), settings=SHORT)
    assert "one copy of the game, as a second one fails" in capsys.readouterr().err
    spriterl.resume(run, episodes=12, workers=2, progress=False)
    np.testing.assert_equal(outcome(run), outcome(tmp_path / "usual"))
    scores = spriterl.evaluate(tmp_path / "usual", episodes=35, env=Catch, progress=False)["scores"]
    assert spriterl.evaluate(run, episodes=35, workers=2, progress=False)["scores"] == scores
    spriterl.watch(run, seconds=1, progress=False)
    assert not console.running


@pytest.mark.parametrize("frees", [True, False])
def test_a_function_may_make_it_whether_or_not_closing_frees_it(console, frees, tmp_path):
    if not frees:
        del console.close
    spriterl.train(console, "basic", episodes=2, out=tmp_path, settings=SHORT, progress=False)
    assert spriterl.evaluate(tmp_path, episodes=2, env=console, progress=False)["episodes"] == 2
    assert console.running != frees


def test_two_episodes_at_once_are_refused_and_not_mixed_up(console):
    with spriterl.make_env("gym:Console-v0") as one, spriterl.make_env("gym:Console-v0") as other:
        one.reset(seed=0)
        other.reset(seed=1)
        other.step(0)
        with pytest.raises(spriterl.SpriterlError, match=r"at once .*one emulator to a process"):
            one.step(0)
    assert not console.running


def test_a_refused_setting_leaves_it_closed(console):
    with pytest.raises(spriterl.SpriterlError, match="it has no parts"):
        spriterl.make_env("gym:Console-v0", settings={"game.picture_key": "image"})
    assert not console.running
