"""Runs and a bot from release 0.2's `PygameEnv`, opened by the changelog's upgrade steps."""

import json
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pygame
import pytest
import toy_loop
from command_line import document, episodes
from gymnasium.spaces import Discrete
from gymnasium.wrappers import TransformAction

import spriterl

ARCHIVE = Path(toy_loop.__file__).parent / "stored_runs" / "format-2" / "loop.tar.xz"
ENDING = """

if __name__ == "__main__":
    pygame.init()
    for _ in main():
        pass
"""


@pytest.fixture
def stored(tmp_path):
    """The stored files, beside the loop's file with the ending that makes it a script."""
    shutil.unpack_archive(ARCHIVE, tmp_path)
    folder = tmp_path / "loop"
    (folder / "game.py").write_text(Path(toy_loop.__file__).read_text() + ENDING)
    return folder


def score_in_the_loop(bot, monkeypatch):
    """The bot plays the loop in this process, as it would in a shipped game."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setattr(pygame.time, "Clock", lambda: SimpleNamespace(tick=lambda fps: 0))
    pygame.display.init()
    random.seed(0)
    try:
        loop = toy_loop.main()
        next(loop)  # the bot's first decision is on the first frame
        screen = pygame.display.get_surface()
        with monkeypatch.context() as patch:
            patch.setattr(pygame.key, "get_pressed", lambda: bot.keys(screen))
            return max(loop)
    finally:
        pygame.display.quit()


def test_the_bot_takes_a_surface_and_gives_keys_or_a_number(stored, monkeypatch):
    bot = spriterl.load(stored / "loop.bot")
    assert score_in_the_loop(bot, monkeypatch) == 4  # the fifth point comes after the last yield
    assert bot.act(pygame.Surface((320, 240))) in (0, 1, 2)


@pytest.mark.filterwarnings("ignore:the game does not repeat")  # the episodes that were under way
def test_a_run_becomes_that_of_the_script(stored, monkeypatch):
    run = stored / "run"
    config = json.loads((run / "config.json").read_text())
    kept = {key: config["game"][key] for key in ("copies", "repeat", "max_frames")}
    script = {"name": f"pygame:{stored / 'game.py'}", "score": "caught", "keys": "left,right"}
    config["game"] = script | kept
    (run / "config.json").write_text(json.dumps(config))

    assert document("eval", run, "--episodes=5", "--trust")["score"] == 5
    before = episodes(run)
    assert document("resume", run, "--frames=33k", "--trust")["score"] > 4.5
    assert episodes(run)[: len(before)] == before and len(episodes(run)) > len(before) + 20
    assert score_in_the_loop(spriterl.load(run), monkeypatch) == 4


def test_a_run_whose_first_action_held_a_key_takes_the_script_as_its_env(stored):
    def env():
        settings = {"game.score": "caught", "game.keys": "right,left", "game.repeat": 1}
        game = spriterl.make_env(f"pygame:{stored / 'game.py'}", settings=settings)
        return TransformAction(game, lambda action: action + 1, Discrete(2))

    run = stored / "restless"
    assert spriterl.evaluate(run, episodes=2, env=env)["score"] == 5
    resumed = spriterl.resume(run, frames=30_100, env=env)
    assert resumed.frames >= 30_100 and resumed.score > 4.5
    game = env()
    assert spriterl.load(run, env=env).act(game.reset()[0]) in (0, 1)
    game.close()
