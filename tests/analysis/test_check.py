"""`spriterl check`, on games whose faults are known."""

from pathlib import Path

import numpy as np
import pytest
from command_line import command, document, refusal
from PIL import Image, ImageSequence
from toy_games import Catch, Dot, dot, showing

import spriterl

SHORT = {"encoder.fit_frames": 400}
SCRIPT = f"pygame:{Path(__file__).parents[1] / 'toy_script.py'}"
PADDLE = (40, 120, 250)


@pytest.fixture(autouse=True)
def short_film_in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("spriterl.analysis.check.random_film._PLAY_SECONDS", 2)
    monkeypatch.chdir(tmp_path)


class Menu(Dot):
    def step(self, action):
        return dot(0), 0.0, False, False, {}


def checked(game, **settings):
    return spriterl.check(game, settings=SHORT | settings, progress=False)


def test_a_sound_game_gets_no_advice_and_a_film_with_an_arrow_over_its_player(tmp_path):
    result = checked(Catch)
    assert (result["advice"], result["player"]) == ([], True)
    assert result["random_play"]["episodes"] == pytest.approx(41, abs=1)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / result["film"]]
    offsets = []
    for frame in ImageSequence.Iterator(Image.open(result["film"])):
        picture = np.asarray(frame.convert("RGB"))[:-24]  # without the caption
        paddle, arrow = (np.argwhere((picture == ink).all(2)) for ink in (PADDLE, 255))
        offsets.append(arrow.mean(0) - paddle.mean(0))
    down, across = np.median(offsets, 0)
    assert -30 < down < -10 and abs(across) < 2


def test_a_scripts_settings_are_worked_out_and_the_command_to_train_is_given():
    flags = ["--set", "game.score=score", "--set", "encoder.fit_frames=50"]
    status, out, err = command("check", SCRIPT, *flags, "--out", "film.gif")
    assert status == 0 and "fitting" in err and Path("film.gif").exists()
    assert "(game.keys)" in out and out.rstrip().endswith(" ".join(flags))


def test_its_settings_can_be_given_to_train():
    result = document("check", "gym:Catch-v0", "--set=encoder.fit_frames=20", "--set=game.repeat=2")
    assert result["settings"]["game"]["repeat"] == 2
    run = spriterl.train("gym:Catch-v0", "random", episodes=1, settings=result["settings"])
    assert run.frames == 10


@pytest.mark.parametrize(
    ("game", "starts"),
    [
        (Dot, ["No player was found", "The score never changed"]),
        (lambda: Catch(fault="endless"), ["The score never changed", "No episode ended"]),
        (lambda: showing(Dot(reward=1), np.zeros_like), ["The game's picture was blank"]),
        (Menu, ["The game has probably never left its menu"]),
    ],
    ids=["no player", "no end", "blank", "menu"],
)
def test_each_fault_is_named(game, starts):
    advice = checked(game, **{"encoder.fit_frames": 150})["advice"]
    assert len(advice) == len(starts) and all(map(str.startswith, advice, starts))


def test_a_crash_stops_it_as_it_would_stop_training():
    with pytest.raises(ZeroDivisionError):
        checked(lambda: Catch(fault="crash", after=200))
    advice = checked(lambda: Catch(fault="crash", after=350), **{"game.on_crash": "continue"})
    assert "ZeroDivisionError: the user's own" in advice["advice"][0]


def test_a_slow_game_is_played_less(monkeypatch):
    monkeypatch.setattr("spriterl.analysis.check._FIT_SECONDS", 0.01)
    monkeypatch.setattr("spriterl.analysis.check.random_film._CLOCK_SECONDS", 0)
    assert checked(Catch, **{"encoder.fit_frames": 10**6})["random_play"]["frames"] < 1000


def test_mistakes_are_refused_before_any_play():
    assert ".gif" in refusal("check", "pong", "--out", "film.mp4")
    assert "sprite" in refusal("check", "pong", "--set", "agent=bpro")
