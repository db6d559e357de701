import textwrap

import numpy as np
import pytest

from spriterl.games.hosted.pygame.game import ScriptGame
from spriterl.run.config.config import new_config

HEAD = """\
import os, random, sys, time
import pygame
from pygame.locals import *
pygame.init()
screen = pygame.display.set_mode((64, 48))
clock = pygame.time.Clock()
"""
KNOWN = {
    **{"keys": "left,right", "mouse": 0, "start": "", "repeat": 1, "fps": 60, "size": "64x48"},
    **{"frame_end": "flip", "fall": "penalty", "folder": ".", "score": "score"},
}


@pytest.fixture
def script(tmp_path, monkeypatch):
    """A game from the text after `HEAD`. Unless it is `probed`, its settings are `KNOWN`."""
    games = []
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def build(text, probed=False, head=HEAD, **given):
        (tmp_path / "game.py").write_text(head + textwrap.dedent(text))
        given = ({"score": "score"} if probed else KNOWN) | given
        config = new_config({"game": {"name": f"pygame:{tmp_path / 'game.py'}", **given}})
        games.append(ScriptGame(config.sections["game"], np.random.default_rng(0)))
        return games[-1]

    yield build
    for game in games:
        game.close()


@pytest.fixture
def play():
    def outcomes(game, actions):
        """Of one episode, or of as much of it as the actions cover."""
        game.reset()
        seen = []
        for action in actions:
            seen.append(game.step(action))
            if seen[-1].terminated or seen[-1].truncated:
                break
        return seen

    return outcomes
