"""The examples, on small budgets, and the pygame adapter."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest
from gymnasium.utils.env_checker import check_env

import spriterl

EXAMPLES = Path(__file__).parents[1] / "examples"
clock = pygame.time.Clock()


@pytest.mark.parametrize(
    ("name", "budget", "leaves"),
    [
        ("own_game", "2000", "runs/catch/play.gif"),
        ("bpro_learner", "1", "episode 1: "),
        ("ppo_on_objects", "1024", "total_timesteps | 1024"),
    ],
)
def test_an_example_runs(name, budget, leaves, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, budget])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert leaves in capsys.readouterr().out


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
