"""What a tape and caf's branches need of the emulator."""

import numpy as np
import pytest

from spriterl.games.atari.game import Atari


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


@pytest.mark.parametrize("repeat", [1, 4])
def test_a_branch_shows_what_its_action_then_does(repeat):
    game = game_of("breakout", sticky=0, repeat=repeat, max_frames=160 * repeat + 1, noops=0)
    rng, over = np.random.default_rng(0), False
    game.reset()
    while not over:
        other, action = rng.integers(game.actions, size=2)
        game.branch(other, "palette")
        shown = game.branch(action, "palette")
        over = any(game.step(action)[2:])
        assert np.array_equal(shown, game.view("palette"))
    assert np.array_equal(game.branch(3, "palette"), game.view("palette"))


def test_no_sticky_action_leaks_from_a_branch_into_the_next_or_into_the_game():
    game, plain = game_of("seaquest"), game_of("seaquest")
    differing = 0
    assert played(game, 0, 40) == played(plain, 0, 40)
    for action in np.random.default_rng(0).integers(18, size=20):
        right, left, *again = (game.branch(tried, "palette").tobytes() for tried in (3, 4, 4, 3))
        assert again == [left, right]
        differing += left != right
        assert game.step(action) == plain.step(action)
        assert np.array_equal(game.view("palette"), plain.view("palette"))
    assert differing > 10
