"""Scripted demonstrations, and replaying what was kept."""

import json
import random
import shutil

import numpy as np
import pytest
from command_line import command, contents, document, refusal
from PIL import Image, ImageSequence
from toy_games import Catch, Coin

import spriterl
from spriterl import SpriterlError, api
from spriterl.core.errors import GameCrash
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config
from spriterl.run.kept_episodes import read_demos
from spriterl.run.storage import episodes

CATCH = "gym:toy_games:Catch-v0"
SCRIPT = """
import pygame
screen, clock, x, score = pygame.display.set_mode((320, 40)), pygame.time.Clock(), 0, 0
while x < 300:
    x += pygame.key.get_pressed()[pygame.K_RIGHT]
    score = x // 10
    share = 1 / (200 - x)
    screen.fill("navy")
    screen.fill("gold", (x, 10, 10, 10))
    pygame.display.flip()
    clock.tick(10)
"""
KNOWN = {"score": "score", "keys": "right", "mouse": 0, "start": "", "repeat": 1, "fps": 10}
KNOWN |= {"size": "320x40", "frame_end": "flip", "fall": "penalty", "folder": "."}


def follow(picture):
    ball, basket = (np.nonzero(picture[..., channel] == 250)[1].mean() for channel in (0, 2))
    return int(np.sign(round(ball - basket))) + 1


def record(game, out, policy=follow, **more):
    return api.record(game, out, policy=policy, progress=False, **more)


def seconds(path):
    with Image.open(path) as film:
        return sum(frame.info["duration"] for frame in ImageSequence.Iterator(film)) / 1000


def test_a_script_is_recorded_as_one_and_more_episodes_are_added_from_new_starts(tmp_path):
    first = record(CATCH, tmp_path, episodes=3)
    assert [(e["score"], e["decisions"]) for e in first["episodes"]] == [(1, 10)] * 3
    (tmp_path / "episode-0001.safetensors").unlink()
    before = contents(tmp_path)
    record(CATCH, tmp_path, episodes=2)
    assert before.items() < contents(tmp_path).items()
    tapes, labels = zip(*map(episodes.read, episodes.files(tmp_path)), strict=True)
    assert len({tape["start/rng"].tobytes() for tape in tapes}) == 4
    assert {label.played_by for label in labels} == {"script"}
    with pytest.raises(SpriterlError, match="not of battle-city"):
        record("battle-city", tmp_path)


def test_replay_films_a_demonstration_at_its_true_speed(tmp_path):
    file = record(CATCH, tmp_path)["episodes"][0]["file"]
    result = document("replay", file)
    assert (result["score"], result["repeated"], result["crash"]) == (1, True, None)
    assert seconds(result["out"]) == 1.1  # ten decisions, and how they ended
    assert seconds(document("replay", file, "--seconds", 0.3)["out"]) == 0.4
    assert ".gif" in refusal("replay", file, "--out", file)
    assert "name one of its episodes" in refusal("replay", tmp_path)


class Shaky(Catch):
    def render(self):
        return super().render() + np.uint8(self.noise)

    def step(self, action):
        self.noise = random.randrange(5)
        return super().step(action)

    noise = 0


def test_a_policy_that_draws_random_numbers_does_not_move_the_games(tmp_path):
    file = record(Shaky, tmp_path, lambda _: random.randrange(3))["episodes"][0]["file"]
    assert api.replay(file, env=Shaky, progress=False)["repeated"]
    assert "env=" in refusal("replay", file)


@pytest.mark.parametrize("choice", [3, -1, None, 0.5, "up", ["0", "1"]])
def test_a_policy_that_gives_no_action_is_told_the_choices(tmp_path, choice):
    with pytest.raises(SpriterlError, match="from 0 to 2, or the keys of one: '0', '1', '2'"):
        record(CATCH, tmp_path, lambda _: choice)


def test_a_policys_own_error_is_no_crash_of_the_game(tmp_path):
    actions = [1, 1]
    with pytest.raises(IndexError):
        record(CATCH, tmp_path, lambda _: actions.pop())
    tape, label = episodes.read(*episodes.files(tmp_path))
    assert (tape["actions"].tolist(), label.crash) == ([1, 1], None)


def test_a_game_whose_actions_have_changed_is_not_replayed(tmp_path):
    file = record(Catch, tmp_path)["episodes"][0]["file"]
    with pytest.raises(SpriterlError, match="action -1, action 0, action 1; this game has"):
        api.replay(file, env=Coin)


def test_a_crash_in_this_process_is_raised_again_as_itself(tmp_path):
    with pytest.raises(ZeroDivisionError):
        record(CATCH, tmp_path, settings={"game.args.fault": "crash", "game.args.after": 4})
    with pytest.raises(ZeroDivisionError, match="the user's own"):
        api.replay(*episodes.files(tmp_path), tmp_path / "crash.gif", progress=False)
    assert seconds(tmp_path / "crash.gif") == 0.5 + 1


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crashed")
    (folder / "walk.py").write_text(SCRIPT)
    with pytest.raises(GameCrash):
        record(f"pygame:{folder}/walk.py", folder, lambda _: "Right", settings={"game": KNOWN})
    return episodes.files(folder)[0]


def replayed(crashed, place, script):
    (place / "walk.py").write_text(script)
    moved = f"game.name=pygame:{place}/walk.py"
    result = command("replay", crashed, "--set", moved, "--out", place / "a.gif", "--json")
    return result.status, json.loads(result.out), result.err


def test_a_scripts_crash_shows_its_last_seconds_and_its_traceback(crashed, tmp_path):
    status, result, err = replayed(crashed, tmp_path, SCRIPT)
    assert (status, result["decisions"], result["repeated"]) == (1, 199, True)
    assert 'walk.py", line 7' in err and err.endswith("ZeroDivisionError: division by zero\n")
    assert (seconds(result["out"]), Image.open(result["out"]).width) == (10 + 1, 320)


def test_a_mended_script_with_other_pictures_plays_on(crashed, tmp_path):
    mended = SCRIPT.replace("200 - x", "1 + x").replace("navy", "black")
    with pytest.warns(UserWarning, match="after 0 of the same actions its picture is another"):
        status, result, _ = replayed(crashed, tmp_path, mended)
    assert (status, result["decisions"], result["crash"]) == (0, 200, None)
    assert "ZeroDivisionError" in result["kept_crash"]


def test_a_crash_that_now_comes_sooner_is_filmed_too(crashed, tmp_path):
    with pytest.warns(UserWarning, match="ended after 19 of the 200 actions"):
        status, result, _ = replayed(crashed, tmp_path, SCRIPT.replace("200", "20"))
    assert (status, seconds(result["out"])) == (1, 2 + 1)


def test_demonstrations_move_with_their_script_and_serve_no_other(crashed, tmp_path):
    def read(name, **changes):
        shutil.copy(crashed.with_name("walk.py"), tmp_path / name)
        config = new_config({"game": KNOWN | changes | {"name": f"pygame:{tmp_path / name}"}})
        return read_demos(crashed, config, build_game(config, "train"))

    assert len(read("walk.py", hang_seconds=9)[0].actions) == 199
    with pytest.raises(SpriterlError, match=r"walk\.py, not of pygame:.*run\.py"):
        read("run.py")
    with pytest.raises(SpriterlError, match=r"game.keys = \['right'\], and this game has \['left"):
        read("walk.py", keys="left")


def test_watch_films_a_large_game_at_its_own_size(tmp_path):
    settings = {"game.args.zoom": 10}
    spriterl.train(CATCH, "random", episodes=1, out=tmp_path, settings=settings, progress=False)
    film = document("watch", tmp_path)["out"]
    assert (Image.open(film).width, seconds(film)) == (480, 1)
    page = spriterl.explain(tmp_path, decisions="35", progress=False).read_text("utf-8")
    assert "on 35 decisions" in page and "3 of 3 episodes" in page
    assert "at most 100" in refusal("explain", tmp_path, "--decisions", "1M")
