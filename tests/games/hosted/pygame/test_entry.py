"""Packages, Pygame Zero's games and other engines' scripts."""

import pytest

from spriterl.core.errors import SpriterlError
from spriterl.games.kinds import game_name

LOOP = """
import pygame
pygame.display.set_mode((64, 48))
runs.append(1)
for score in range(0, 9 * len(runs), 3 * len(runs)):
    pygame.display.flip()
"""
PYGAME_ZERO = """
WIDTH, HEIGHT, score = 64, 48, 0
def update():
    global score
    score += keyboard.{}
def draw():
    screen.fill((score % 256, 0, 0))
"""
WITH_RUNNER = "import pgzrun\n{}\npgzrun.go()"


@pytest.mark.parametrize(
    ("typed", "module", "line"),
    [
        ("hop", "__main__.py", "from .state import runs"),
        ("hop/", "__main__.py", "from hop.state import runs"),
        ("hop.levels.first", "levels/first.py", "from ..state import runs"),
        ("hop", "main.py", "from state import runs"),
    ],
)
def test_a_package_is_played_afresh_in_each_episode(
    script, play, tmp_path, monkeypatch, typed, module, line
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "hop/levels").mkdir(parents=True)
    for name, text in {"__init__.py": "", "state.py": "runs = []", module: line + LOOP}.items():
        (tmp_path / "hop" / name).write_text(text)
    name = game_name(f"pygame:{typed}")
    assert name == f"pygame:{tmp_path.resolve() / 'hop' / module}"
    game = script("", name=name)
    assert [[o.reward for o in play(game, [0, 0])] for _ in "12"] == [[3, 3], [3, 3]]


@pytest.mark.parametrize("form", ["{}", WITH_RUNNER])
def test_a_pygame_zero_game_is_played_with_or_without_its_runner(script, play, form):
    game = script(form.format(PYGAME_ZERO.format("right")), head="")
    assert [[o.reward for o in play(game, [2, 0, 2])] for _ in "12"] == [[1, 0, 1], [1, 0, 1]]
    assert game.full_picture()[0, 0].tolist() == [2, 0, 0]


@pytest.mark.parametrize(
    ("text", "engine"),
    [("import turtle", "turtle"), ("from pygame import mixer\nimport arcade", "Arcade")],
)
def test_another_engines_script_is_refused_by_that_engines_name(script, text, engine):
    with pytest.raises(SpriterlError, match=f"written for {engine}; spriterl plays pygame"):
        script(text, probed=True, head="")


@pytest.mark.parametrize("typed", ["index.HTML", "pygame:index.html"])
def test_a_page_is_refused_as_what_it_is(typed):
    with pytest.raises(SpriterlError, match="is a game for a browser; write 'web:index"):
        game_name(typed)


def test_a_library_builds_on_the_real_datetime_and_the_game_gets_its_own_time(script, play):
    text = """
        import datetime, dateutil.parser
        assert type(dateutil.parser.parse("2020-01-02")).now().year > 2024
        score = 0
        pygame.display.flip()
        score = datetime.datetime.now().year < 2025
        """
    assert play(script(text), [0])[0].reward == 1


def test_the_keys_of_a_script_that_imports_pgzrun_are_read_from_that_script(script):
    text = WITH_RUNNER.format(PYGAME_ZERO.format("z"))
    assert script(text, head="", probed=True, start="").chosen["keys"] == ["z"]
