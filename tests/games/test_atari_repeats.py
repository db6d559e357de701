"""What a tape and caf's branches need of the emulator."""

import numpy as np
import pytest

from spriterl.games.atari import Atari


def game_of(name, seed=0, **settings):
    protocol = {"repeat": 4, "actions": "all", "sticky": 0.5, "noops": 5, "max_frames": 9999}
    settings = Atari.Settings(name=name, colour_averaging=True, **protocol | settings)
    return Atari(settings, np.random.default_rng(seed))


def played(game, seed, steps):
    seen = [game.reset(), game.view("palette").tobytes()]
    for action in np.random.default_rng(seed).integers(game.actions, size=steps):
        outcome = game.step(action)
        seen.append((outcome, game.view("palette").tobytes()))
        if outcome.terminated:
            break
    return seen


@pytest.mark.parametrize("name", ["breakout", "assault"])  # a paddle; a start that reads the RAM
def test_a_game_that_has_played_on_repeats_any_episode_from_its_state(name):
    game, episodes = game_of(name), []
    for seed, steps in enumerate((20, 300, 30)):
        episodes.append((game.state(), seed, steps, played(game, seed, steps)))
    for start, seed, steps, seen in reversed(episodes):
        game.restore(start)
        assert played(game, seed, steps) == seen
