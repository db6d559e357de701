from contextlib import closing

import numpy as np
import pytest
from command_line import document, refusal
from PIL import Image

from spriterl.analysis.check.screen_readings import SCORE_COLOUR
from spriterl.games.screen_score import game as wrapper
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config, setting_keys

ARCADE = "gym:toy_scoreboard:Arcade"
SCRIPT = """
import pygame
pygame.init()
screen, clock = pygame.display.set_mode((640, 120)), pygame.time.Clock()
font = pygame.font.Font(None, 30)
frames = points = 0
while True:
    pygame.event.pump()
    frames += 1
    points = 0 if frames % 20 == 0 else points + 15 * pygame.key.get_pressed()[pygame.K_SPACE]
    screen.fill((frames % 60, 0, 80))
    text = font.render(f"Score: {points}", True, "yellow")
    screen.blit(text, text.get_rect(topright=(638, 2)))
    pygame.display.flip()
    clock.tick(2)
"""


def built(**settings):
    return closing(build_game(new_config({"game": settings}), "train"))


def rewards(game, actions):
    game.reset()
    return [game.step(action).reward for action in actions]


def test_the_screen_gives_the_rewards_and_stored_settings_need_no_trial(monkeypatch):
    actions, expected = [1] * 8 + [0] * 4 + [1] * 4, [0, 0, 0, 35] * 2 + [0] * 7 + [35]
    with built(name=ARCADE, score=" Screen ") as game:
        assert rewards(game, actions) == expected and not game.advice
    monkeypatch.delattr(wrapper, "trials")
    with built(name=ARCADE, **game.chosen) as again:
        assert rewards(again, actions) == expected and not again.notes


def test_a_script_keeps_its_survival_reward_its_saved_states_and_ends_at_a_new_game(tmp_path):
    (script := tmp_path / "game.py").write_text(SCRIPT)
    given = {"keys": "space", "mouse": "0", "start": "", "repeat": 1, "fps": 2, "size": "640x120"}
    given |= {"frame_end": "flip", "fall": "restart", "folder": ".", "max_frames": 30}
    with (
        pytest.warns(match="cut at game.max_frames"),
        built(name=f"pygame:{script}", score="screen", survival=2, **given) as game,
    ):
        assert rewards(game, [1, 0, 1]) == [16, 1, 16]
        saved = game.save()
        assert [game.step(1).reward for _ in range(3)] == [16] * 3
        assert game.load(saved)
        assert [game.step(action).reward for action in (0, 1)] == [1, 16]
        outcomes = [game.step(0) for _ in range(15)]
    assert [outcome.terminated for outcome in outcomes] == [False] * 14 + [True]
    assert {outcome.reward for outcome in outcomes} == {1}


def test_atari_is_read_as_ale_scores_it_and_departs_from_its_protocol():
    digits = "x=60 y=5 height=10 pitch=16 ink=8e8e8e contrast=426 start=0 gain=1 blank=0"
    config = new_config(
        {"game": {"name": "breakout", "score": "screen:30,0,60,20", "digits": digits}}
    )
    actions = np.random.default_rng(1).integers(18, size=200).tolist()
    with closing(build_game(config, "train")) as read, built(name="breakout") as told:
        assert sum(rewards(read, actions)) == sum(rewards(told, actions)) > 0
    assert config.off_protocol() == ["game.score"]


def test_check_shows_what_was_read(tmp_path):
    flags = "--set", "game.score=screen", "--set", "encoder.fit_frames=50"
    result = document("check", ARCADE, *flags, "--out", tmp_path / "film.gif")
    shown = result["screen_score"]
    x, y, width, height = shown["boxes"][0]
    assert result["settings"]["game"]["score"] == f"screen:{x},{y},{width},{height}"
    assert 40 < y + height / 2 < 60 and shown["legible"] == 1 and shown["values"][:2] == [0, 35]
    assert any("the score is on the screen" in note for note in result["notes"])
    first = np.asarray(Image.open(result["film"]).convert("RGB"))
    rows, _ = (first == SCORE_COLOUR).all(2).nonzero()
    assert rows.mean() / 2 == pytest.approx(y + height / 2, abs=3)  # the film is twice as large


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("game.score=screen:1,2,3", "screen:X,Y,WIDTH,HEIGHT"),
        ("game.score=screen:1,2,0,4", "screen:X,Y,WIDTH,HEIGHT"),
        ("game.score=points", "can only be screen"),
        ("game.digits=x=1", "leave it out"),
    ],
)
def test_a_misspelt_setting_is_refused(setting, words):
    assert words in refusal("check", ARCADE, "--set", setting)


def test_training_is_refused_before_it_begins_if_no_score_is_shown(tmp_path):
    flags = "--set", "game.score=screen", "--set", "game.args.shown=false"
    assert "behaved like a score" in refusal("train", ARCADE, *flags, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_in_a_suite_an_expression_passes_by_the_games_that_take_none():
    assert "game.score" not in setting_keys("pong", "random", {"game.score": "points"})
    assert "game.score" in setting_keys("pong", "random", {"game.score": "screen"})
