import os
import shutil
import signal
import subprocess
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest
from command_line import command, document, refusal

import spriterl
from spriterl import api
from spriterl.interactive import play, record, window
from spriterl.interactive.keyboard import Keyboard, keys_of
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config
from spriterl.run.storage import episodes

CATCH = "gym:toy_games:Catch-v0"


def keyboard(*actions):
    return Keyboard([frozenset(filter(None, action.split("+"))) for action in actions])


def events(text):
    """In `text`, "left" is a tap, "+left" a press and "-left" a release."""
    turns = {"+": [True], "-": [False]}
    return [(w.lstrip("+-"), down) for w in text.split() for down in turns.get(w[0], [True, False])]


@pytest.mark.parametrize(
    ("typed", "actions"),
    [
        (["+left", "", "-left"], [1, 1, 0]),
        (["left", ""], [1, 0]),
        (["left right", "", ""], [1, 2, 0]),
        (["+left", "+right", "", "-right"], [1, 2, 2, 1]),
        (["+left", "space", ""], [1, 4, 1]),
        (["+right", "space", ""], [2, 3, 2]),
        (["+space", "-space +space", ""], [3, 0, 3]),
        (["+left x", "up", ""], [1, 1, 1]),
    ],
    ids=["hold", "tap", "two taps", "newest", "joined", "not joined", "again", "not alone"],
)
def test_every_press_reaches_the_game_in_its_turn(typed, actions):
    keys, taken = keyboard("", "left", "right", "space", "left+space", "up+space"), []
    for text in typed:
        for event in events(text):
            keys.hear(*event)
        taken.append(keys.action())
    assert taken == actions


def test_the_mouse_takes_the_nearest_place_while_it_moves_or_clicks():
    keys = keyboard("", "mouse@10,10", "mouse@90,10", "mouse1+mouse@10,10", "mouse1+mouse@90,10")
    assert [keys.action((70, 40), moving) for moving in (False, True)] == [0, 2]
    keys.hear("mouse1", True)
    assert keys.action((30, 0)) == 3
    assert keys.exactly(["mouse@60,5", "mouse1"]) == 4


@pytest.mark.parametrize(
    ("game", "name", "keys"),
    [
        ("pong", "noop", set()),
        ("pong", "downleftfire", {"down", "left", "space"}),
        ("battle-city", "stay", set()),
        ("battle-city", "move-up", {"up"}),
        ("battle-city", "fire-left", {"left", "space"}),
    ],
)
def test_the_built_in_games_have_arrows_and_space(game, name, keys):
    game = build_game(new_config({"game": game}), "eval")
    assert game.action_keys[game.action_names.index(name)] == keys
    assert len(set(game.action_keys)) == game.actions


def test_a_game_that_names_no_keys_gets_arrows_and_digits():
    names = ["NOOP", "move_left", "Up-Fire", "pickup", "turn left"]
    keys = keys_of(SimpleNamespace(action_keys=(), action_names=names))
    assert keys == [set(), {"left"}, {"up", "space"}, {"3"}, {"4"}]
    assert Keyboard(keys).legend(names) == "left, space+up (Up-Fire), 3 (pickup), 4 (turn left)"


@pytest.fixture
def person(monkeypatch):
    """Stands in for the display. It types one text during each picture, and notes the pictures."""

    def sit(*typed):
        texts, shown = iter(typed), []

        def display(pixels, size, title, seconds):
            shown.append(SimpleNamespace(pixels=pixels, size=size, title=title, seconds=seconds))
            if (text := next(texts, "")) == "^C":
                signal.raise_signal(signal.SIGINT)
            return events(text), (0, 0)

        for module in (play, record):
            monkeypatch.setattr(module, "open_display", lambda _: nullcontext(display))
        return shown

    return sit


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    return spriterl.train(CATCH, "random", episodes=1, out=out, progress=False).out


def test_untouched_it_plays_what_eval_plays_at_the_games_own_speed(run, person):
    shown = person()
    played = document("play", run, "--episodes", 1, "--seed", 3)
    assert played["scores"] == document("eval", run, "--episodes", 1, "--seed", 3)["scores"]
    assert [picture.seconds for picture in shown[:-1]] == [0.1] * 10
    assert played["your_decisions"] == 0


def test_keys_take_over_and_the_agent_takes_back(run, person):
    shown = person("+0", *[""] * 6, "-0", "b", "escape")
    assert document("play", run)["your_decisions"] == 7
    who = [picture.title.split(" - ")[1].split(":")[0] for picture in shown]
    assert who == ["random", *["you"] * 7, "random", "random"]
    width, height = shown[7].size
    basket = np.frombuffer(shown[7].pixels, np.uint8).reshape(height, width, 3)[..., 2] == 250
    assert basket.any(0).argmax() / width == 3 / 48  # at the left wall
    assert "finds no objects" in shown[-1].title


def test_a_crash_in_the_window_is_kept_with_the_run(tmp_path, person):
    settings = {"game.args.fault": "crash", "game.args.after": 15, "game.copies": 1}
    spriterl.train(CATCH, "random", episodes=1, out=tmp_path, settings=settings, progress=False)
    person("+2")
    with pytest.raises(ZeroDivisionError, match="spriterl replay"):
        api.play(tmp_path, progress=False)
    assert taken(tmp_path / "crashes") == [[2] * 6]


def taken(folder):
    return [episodes.read(path)[0]["actions"].tolist() for path in episodes.files(folder)]


@pytest.mark.parametrize(("ending", "status"), [("escape", 0), ("close", 0), ("^C", 130)])
def test_an_unfinished_episode_is_kept(tmp_path, person, ending, status):
    person("", "", "+up", "space", "-up", ending)
    assert command("record", "battle-city", "--out", tmp_path).status == status
    assert [actions[:3] for actions in taken(tmp_path)] == [[1, 5, 0]]
    assert document("replay", *episodes.files(tmp_path))["repeated"]


def test_a_game_with_no_idle_action_waits_for_each_key(tmp_path, person):
    person("2", "", "", "0", "escape")
    assert document("record", CATCH, "--out", tmp_path)["played_by"] == "person"
    assert taken(tmp_path) == [[2, 0]]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")
def test_with_no_display_it_points_to_watch(run, monkeypatch):
    monkeypatch.setenv("DISPLAY", "")
    monkeypatch.setenv("WAYLAND_DISPLAY", str(run / "none"))
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    assert f"spriterl watch {run}" in refusal("play", run)


def test_with_no_pygame_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setattr(window, "find_spec", lambda _: None)
    assert "pip install pygame-ce" in refusal("play", run)


def test_the_display_shows_the_picture_and_reports_events():
    script = """if True:
        import pygame
        from spriterl.interactive.window_process import Display
        pygame.display.init()
        display, picture = Display(), (bytes([9, 8, 7] * 200), (20, 10), "a", 0)
        display.show(*picture)
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_LSHIFT))
        pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONUP, button=3))
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        print(display.show(*picture)[0], tuple(pygame.display.get_surface().get_at((19, 9)))[:3])
    """
    variables = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    out = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    assert "[('left shift', True), ('mouse3', False), ('close', True)] (9, 8, 7)" in out


@pytest.fixture
def screen(monkeypatch):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    words = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", "400x320x24"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", name := ":" + server.stdout.readline().strip())
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")
        yield name
        server.terminate()
