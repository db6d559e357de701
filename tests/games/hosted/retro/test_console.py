"""Console games, on the free Airstriker that comes with stable-retro."""

import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Inspection
from spriterl.games.kinds import game_name
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config

retro = pytest.importorskip("stable_retro", reason="it has no wheels for Windows")
GAME = "Airstriker-Genesis-v0"
ROM = Path(retro.data.get_romfile_path(GAME))
SCORE = "256 * ram[0xFF0250] + ram[0xFF0251]"  # the low half of the integration's variable


def build(name, **given):
    return closing(build_game(new_config({"game": {"name": f"retro:{name}", **given}}), "test"))


@pytest.fixture(scope="module")
def game(tmp_path_factory):
    """It is named by a copy of its ROM, which has to be recognised."""
    with build(shutil.copy(ROM, tmp_path_factory.mktemp("roms") / "mine.bin"), noops=0) as built:
        yield built


def test_the_buttons_that_act_and_their_pairs_are_found(game):
    assert game.action_names == ["no key", "left", "right", "b", "b+left", "b+right"]
    assert game.action_keys[4] == {"x", "left"}
    assert [game.chosen[name] for name in ("score", "over", "lives")] == ["reward", "done", "lives"]


def test_pictures_and_rewards_are_those_of_stable_retros_own_environment(game):
    with closing(retro.make(GAME, render_mode=None)) as env:
        env.reset()
        env.step([0] * 12)
        game.reset()
        total = 0
        for action in [3, 0] * 70:
            held = game.action_names[action].upper().split("+")
            steps = [env.step([button in held for button in env.buttons]) for _ in range(4)]
            reward = game.step(action).reward
            assert reward == sum(step[1] for step in steps)
            total += reward
        np.testing.assert_array_equal(game.full_picture(), steps[-1][0])
    assert total > 0


def test_a_saved_state_plays_on_the_same_after_a_reset_and_goals_read_memory(game):
    def play():
        return [(game.step(action), game.view("rgb").tobytes()) for action in [3, 0] * 35]

    game.inspect(Inspection(expressions=("score", SCORE)))
    game.reset()
    play()
    saved, picture, first = game.save(), game.full_picture(), play()
    game.reset()
    assert game.load(saved)
    np.testing.assert_array_equal(game.full_picture(), picture)
    assert play() == first
    values = game.insight().values
    assert values["score"] == values[SCORE] == game.variables()["score"] > 0


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "notes.md",
            b"# Notes\n" * 99,
            "notes.md is no ROM: it lacks the header of a Genesis game",
        ),
        ("empty.nes", b"", "empty.nes is no ROM: it has 0 bytes"),
        ("game.txt", b"text", r"game.txt is no ROM: it should end in \.32x"),
        (
            "new.md",
            ROM.read_bytes() + b"\0\0",
            "no rewards for new.md; use --set game.score=screen",
        ),
    ],
    ids=range(4),
)
def test_a_file_that_cannot_be_played_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SpriterlError, match=message):
        build(tmp_path / name)


def test_games_are_named_as_people_type_them():
    assert {game_name(f"retro:{name}") for name in (GAME, "airstriker", "Airstriker-Genesis")} == {
        f"retro:{GAME}"
    }
    with pytest.raises(SpriterlError, match=f"did you mean '{GAME}'"):
        game_name("retro:airstrikker")
    with pytest.raises(SpriterlError, match="no ROM for SuperMarioBros-Nes-v0"):
        build("SuperMarioBros")
