"""A game's arguments are `game.args.NAME`. Files of format 2 may hold them as `game.NAME`."""

import json

import pytest
from command_line import document, refusal

import spriterl
from spriterl.run.storage import episodes

GAME = "gym:toy_games:Catch-v0"


def test_an_episode_with_a_bare_argument_replays_and_teaches(tmp_path):
    spriterl.record(GAME, tmp_path / "demos", policy=lambda _: 1, settings={"game.args.zoom": 2})
    (path,) = episodes.files(tmp_path / "demos")
    tape, label = episodes.read(path)
    label.game["zoom"] = label.game.pop("args.zoom")
    del label.game["palette"], label.game["shrink"]
    episodes.write(path, tape, label)
    assert document("replay", path)["repeated"]
    flags = ["--demos", path, "--episodes=1", "--set=game.copies=1", "--out", tmp_path / "run"]
    assert "game.args.zoom = 2" in refusal("train", GAME, *flags)
    assert document("train", GAME, "--set=game.args.zoom=2", *flags)["episodes"] == 1


@pytest.mark.parametrize(
    "text",
    [
        f"games = ['{GAME}']\nsettings.game.zoom = 2",
        f"games = ['pong', {{ name = '{GAME}', zoom = 2, install = 'pip install toys' }}]",
    ],
)
def test_a_suite_with_a_bare_argument_is_told_its_name(text, tmp_path):
    (tmp_path / "suite.toml").write_text(text)
    flags = ["--agents=random", "--dry-run", "--out", tmp_path / "out"]
    assert "'game.args.zoom'" in refusal("suite", tmp_path / "suite.toml", *flags)


def test_a_suites_folder_with_a_bare_argument_takes_the_suite_with_the_new_name(tmp_path):
    (tmp_path / "suite.toml").write_text(f"games = ['{GAME}']\nagents = ['random']")
    (tmp_path / "suite.json").write_text(json.dumps({"fixed": {"game.zoom": 2}, "runs": {}}))
    words = ["suite", tmp_path / "suite.toml", "--dry-run", "--out", tmp_path]
    assert len(document(*words, "--set=game.args.zoom=2")["runs"]) == 1
    assert "other settings" in refusal(*words, "--set=game.args.zoom=3")
