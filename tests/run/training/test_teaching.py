"""A search teaches the bot a game whose one reward random play does not reach."""

import shutil

import pytest

import spriterl
from spriterl.run import assembly
from spriterl.run.config.config import new_config
from spriterl.run.storage.folder import RunFolder
from spriterl.run.training import teaching
from spriterl.suites.definition import read_suite
from spriterl.suites.folder import SuiteFolder
from spriterl.suites.plan import plan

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


# A decision moves by 4 px. The prize is paid for standing between two strides, just before a pit.
PRIZE = """
import pygame
screen, x, y, score, stood = pygame.display.set_mode((80, 40)), 0, 20, 0, 0
while not score and x < 44:
    pygame.event.get()
    keys = pygame.key.get_pressed()
    x = max(x + keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], 0)
    stood = stood + 1 if x == 41 else 0
    score = int(stood > 4)
    screen.fill("black")
    screen.fill("white", (x, y, 6, 6))
    pygame.display.flip()
"""


@pytest.mark.filterwarnings("ignore:an episode was cut")
@pytest.mark.parametrize(("nudges", "lengths"), [(None, [4, 4, 4, 1, 1]), (False, [4, 4, 4])])
def test_a_bot_gets_moves_of_one_frame_if_its_way_needs_them(
    nudges, lengths, tmp_path, monkeypatch
):
    monkeypatch.setattr(teaching, "LEAST_DECISIONS", 1)
    monkeypatch.setattr(teaching, "SHARE", 0.99)
    monkeypatch.setattr(teaching, "_TRIAL", 100)
    monkeypatch.setattr(teaching, "_SEEDS", 1)
    monkeypatch.setattr("spriterl.rl.demonstrations.Demonstrations.pretrain", lambda _: None)
    monkeypatch.setattr("spriterl.run.training.trainer.Training.done", lambda _: True)
    script = tmp_path / "prize.py"
    script.write_text(PRIZE)
    game = {"score": "score", "keys": "left,right", "repeat": 4, "nudges": nudges}
    settings = {"game": game, "test.episodes": 0, "encoder.fit_frames": 100}
    frames = 10_000 if nudges is None else 600
    with pytest.warns(UserWarning, match="no episode has ended"):
        run = spriterl.train(
            f"pygame:{script}", frames=frames, out=tmp_path / "run", settings=settings, workers=1
        )
    assert run.search["score"] == (1 if nudges is None else None)
    bot = spriterl.load(run.out)
    assert [bot._port.frames(action) for action in range(bot._port.actions)] == lengths


# Of three doors, one scores and two end the game. The first few open at the same keys on any seed.
DOORS = """
import random, pygame
screen, score, keys = pygame.display.set_mode((80, 40)), 0, (pygame.K_a, pygame.K_b, pygame.K_c)
for frame in range(1, 1000):
    pygame.event.get()
    if frame % 8 == 0:
        door = score % 3 if score < {fixed} else random.randrange(3)
        if not pygame.key.get_pressed()[keys[door]]:
            break
        score += 1
    screen.fill("black")
    screen.fill("white", (frame % 80, 20, 6, 6))
    pygame.display.flip()
"""


@pytest.mark.parametrize(("fixed", "is_taught"), [(0, False), (1, False), (1000, True)])
def test_a_way_is_kept_only_if_its_rewards_come_again_on_other_seeds(
    fixed, is_taught, tmp_path, monkeypatch
):
    monkeypatch.setattr(teaching, "_FIRST_LOOK", 0)
    monkeypatch.setattr(teaching, "_SEEDS", 1)
    (script := tmp_path / "doors.py").write_text(DOORS.format(fixed=fixed))
    game = {"name": f"pygame:{script}", "score": "score", "keys": "a,b,c", "repeat": 4}
    config, usual = new_config({"game": game, "frames": 25_000}), teaching.RandomRewards(0, 0, 0)
    ways, _, _ = teaching._found_ways(config, usual, spent=lambda: 0, show=False)
    assert bool(ways) == is_taught


def test_the_seeds_of_a_suite_keep_the_same_actions(tmp_path):
    (script := tmp_path / "prize.py").write_text(PRIZE)
    game = {"score": "score", "keys": "left,right", "repeat": 4}
    lines = [f'games = ["pygame:{script.as_posix()}"]', 'agents = ["sprite"]', "seeds = [0, 1]"]
    lines += ["[settings.game]", *(f"{key} = {value!r}" for key, value in game.items())]
    (tmp_path / "suite.toml").write_text("\n".join(lines))
    runs = plan(read_suite(str(tmp_path / "suite.toml"), {}), SuiteFolder(tmp_path / "out"), True)
    assert [teaching.may_add_nudges(run.config) for run in runs] == [False, False]
