"""A loop in the caller's process."""

import os
import random
import sys
import time
from time import sleep

import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env

import spriterl

clock = pygame.time.Clock()


def typing_game():
    """A point for each press of space, and ten for each frame with left held."""
    screen, score = pygame.display.set_mode((20, 10)), 0
    while pygame.time.get_ticks() < 100:
        score += sum(
            e.type == pygame.KEYDOWN and e.key == pygame.K_SPACE for e in pygame.event.get()
        )
        score += 10 * pygame.key.get_pressed()[pygame.K_LEFT]
        screen.fill((score, 0, 0))
        assert clock.tick(0.01) == 100_000  # which a real clock would wait for
        yield score
    pygame.quit()
    sys.exit()


@pytest.mark.filterwarnings("ignore:the loop ticks")
def test_keys_arrive_as_state_and_as_events_in_game_time():
    env = spriterl.PygameEnv(typing_game, ["", "Space", "K_LEFT + space"])
    for _ in range(2):
        env.reset()
        steps = [env.step(action) for action in (1, 2, 0, 2, 0)]
        assert [step[1:3] for step in steps] == [(1, 0), (10, 0), (0, 0), (11, 0), (0, 1)]
        np.testing.assert_array_equal(steps[3][0], np.full((10, 20, 3), (22, 0, 0)))
    check_env(env, skip_render_check=True)
    assert isinstance(clock, pygame.time.Clock)


def test_a_misspelt_key_and_a_loop_that_never_yields_are_refused():
    with pytest.raises(spriterl.SpriterlError, match="did you mean 'left'"):
        spriterl.PygameEnv(typing_game, ["lefft"])
    with pytest.raises(spriterl.SpriterlError, match="should `yield`"):
        spriterl.PygameEnv(lambda: None, [""])


class Timed:
    def __init__(self):
        self.clock = pygame.time.Clock()

    def run(self):
        pygame.display.set_mode((8, 8))
        pygame.time.set_timer(pygame.USEREVENT, 150)
        began, score = time.time(), 0
        sleep(59)
        for _ in range(50):
            assert self.clock.tick(50) == 20
            yield (score := score + len(pygame.event.get()))
        assert time.time() - began == pytest.approx(59.98, abs=1e-3)
        return score + len(pygame.event.get())


def test_timers_and_clocks_made_earlier_run_in_game_time():
    game = Timed()
    env = spriterl.PygameEnv(game.run, [""], fps=50)
    env.reset()
    assert sum(env.step(0)[1] for _ in range(50)) == 399 - 393  # those after the first frame
    assert isinstance(game.clock, pygame.time.Clock) and sleep is time.sleep


def dice():
    screen = pygame.display.set_mode((8, 8))
    for _ in range(3):
        screen.fill(
            (random.randrange(256), np.random.randint(256), 0), (0, random.randrange(8), 8, 1)
        )
        yield 0
    pygame.quit()


def test_copies_and_their_caller_share_nothing(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pygame.display.init()
    mine = pygame.display.set_mode((8, 8))
    mine.fill("blue")
    monkeypatch.delenv("SDL_VIDEODRIVER")
    variables, chance = dict(os.environ), random.getstate()
    np.random.seed(5)
    one, two = (spriterl.PygameEnv(dice, [""]) for _ in range(2))
    one.reset(seed=1), two.reset(seed=1)
    for _ in range(3):
        np.testing.assert_array_equal(one.step(0)[0], two.step(0)[0])
    assert (dict(os.environ), random.getstate()) == (variables, chance)
    assert np.random.random() == np.random.RandomState(5).random()
    assert pygame.display.get_surface() is mine
    assert pygame.transform.average_color(mine)[:3] == (0, 0, 255)


def test_what_it_cannot_do_in_one_process_is_said():
    def waiting():
        pygame.display.set_mode((8, 8))
        while pygame.event.wait().type != pygame.KEYDOWN:
            pass
        yield 0

    def hidden(clocks=frozenset([clock])):
        pygame.display.set_mode((8, 8))
        yield next(iter(clocks)).tick()

    with pytest.raises(spriterl.SpriterlError, match=r"without a `yield`.*pygame:FILE"):
        spriterl.PygameEnv(waiting, [""])
    with pytest.warns(UserWarning, match=r"a real tick\(\).*pygame:FILE"):
        spriterl.PygameEnv(hidden, [""])


def test_held_frames_give_what_single_steps_give():
    one, two = (spriterl.PygameEnv(dice, [""]) for _ in range(2))
    one.reset(seed=1), two.reset(seed=1)
    last = [one.step(0) for _ in range(3)][-1]
    (picture, *rest), frames = two.hold(0, 9)
    np.testing.assert_array_equal(picture, last[0])
    assert (rest, frames) == (list(last[1:]), 3)
