import numpy as np
import pytest
from safetensors.numpy import save_file

from spriterl import SpriterlError
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config
from spriterl.run.kept_episodes import config_of, label_of, read_demos
from spriterl.run.rollout import Rollout
from spriterl.run.storage import episodes
from spriterl.run.tape import Randomness, Tape, TapedGame

TANKS = {"game": "battle-city"}


def opened(settings):
    config = new_config(settings)
    return config, build_game(config, "train")


def kept(path, settings, crash=None):
    """Keeps 40 random decisions of a game's second episode, and gives their last picture."""
    config, game = opened(settings)
    taped = TapedGame(game)
    with Randomness().own():
        for _ in range(2):
            taped.reset()
            for action in np.random.default_rng(0).integers(game.actions, size=40).tolist():
                taped.step(action)
    episodes.write(path, taped.tape.state(), label_of(config, game, 1.5, crash))
    return game.full_picture().copy()


@pytest.mark.parametrize(
    "settings", [TANKS | {"game.map": 3}, {"game": "pong", "protocol": "ale2016"}]
)
def test_the_file_alone_gives_the_episode_again(tmp_path, settings):
    picture = kept(path := tmp_path / "a.safetensors", settings)
    state, label = episodes.read(path)
    game = TapedGame(build_game(config_of(path, label), "another"))
    with Randomness().own():
        replayed = Rollout(game, None, tape=Tape.of(state)).finish()
    assert (replayed.last.decisions, replayed.differs_after) == (40, None)
    assert np.array_equal(game.full_picture(), picture)
    assert (label.score, label.crash, label.protocol) == (1.5, None, settings.get("protocol"))


def test_a_folder_gives_its_tapes_and_a_crash_loses_its_last_action(tmp_path):
    kept(tmp_path / "a.safetensors", TANKS)
    kept(tmp_path / "b.safetensors", TANKS, crash="Traceback in caf\udce9.py")
    (tmp_path / "._a.safetensors").write_text("from macOS")
    (tmp_path / "a.gif").write_text("a film")
    tapes = read_demos(tmp_path, *opened(TANKS | {"game.copies": 4, "seed": 9}))
    assert [len(tape.actions) for tape in tapes] == [40, 39]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"game": "battle-city"}, "an episode of pong, not of battle-city"),
        (
            {"game": "pong", "game.actions": "minimal"},
            "actions = .all., and this game has .minimal",
        ),
        ({"game": "pong", "game.repeat": 4}, "game.repeat = 5, and this game has 4"),
    ],
)
def test_foreign_demonstrations_are_refused_by_name(tmp_path, settings, cause):
    kept(tmp_path / "a.safetensors", {"game": "pong"})
    with pytest.raises(SpriterlError, match=rf"a\.safetensors.*{cause}"):
        read_demos(tmp_path, *opened(settings))


def test_no_changed_byte_and_no_cut_is_misread(tmp_path):
    kept(path := tmp_path / "a.safetensors", TANKS)
    whole = path.read_bytes()
    for place in range(0, len(whole), 7):
        for damaged in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            path.write_bytes(damaged)
            with pytest.raises(SpriterlError, match=r"a\.safetensors"):
                episodes.read(path)


def test_other_files_are_named(tmp_path):
    game = opened(TANKS)
    with pytest.raises(SpriterlError, match="holds no demonstration"):
        read_demos(tmp_path, *game)
    with pytest.raises(SpriterlError, match="does not exist"):
        read_demos(tmp_path / "gone", *game)
    for metadata, cause in (({}, "not a kept episode"), ({"spriterl episode": "2"}, "upgrade")):
        save_file({"weights": np.zeros(3)}, tmp_path / "a.safetensors", metadata | {"by": "us"})
        with pytest.raises(SpriterlError, match=cause):
            read_demos(tmp_path, *game)
