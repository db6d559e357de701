"""What earlier releases stored. `scripts/store_runs.py` made the archives."""

import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import toy_games
from command_line import command, contents, document, episodes
from PIL import Image
from safetensors.numpy import load

import spriterl
from spriterl.core.state import expand
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.run.config import trust
from spriterl.run.config.config import settings_of
from spriterl.run.storage import checkpoint
from spriterl.run.storage.folder import RunFolder
from spriterl.run.stored_run import StoredRun

STORED = Path(__file__).parent / "stored_runs"
FORMATS = sorted(path.name for path in STORED.iterdir())
NO_RUNS = ("bot", "finder", "loop", "script", "suite")
RUNS = sorted(
    f"{path.parent.name}/{name}"
    for path in STORED.glob("*/*")
    if (name := path.name.partition(".")[0]) not in NO_RUNS
)
# The first release's finder learned in `eval`. These are its scores with that switched off.
UNTAUGHT = {"format-1/sprite-atari": [550, 350], "format-1/early-sprite": [2.07, -0.96]}


@pytest.fixture(autouse=True)
def named_before():
    """Their owner has named this game, and so needs no --trust."""
    for settings in ({}, {"game.args.zoom": 2}):
        spriterl.make_env("gym:toy_games:Catch-v0", settings=settings)


def unpacked(name, place):
    shutil.unpack_archive(STORED / f"{name}.tar.xz", place)
    return place / Path(name).name


def assert_scores_as_it_did(folder, name=None):
    then = json.loads(min((folder / "evaluations").iterdir()).read_text())
    now = document("eval", folder, "--episodes", then["episodes"])
    assert now["scores"] == UNTAUGHT.get(name, then["scores"])


@pytest.mark.parametrize("name", RUNS)
def test_a_run_scores_as_it_did_and_is_shown_without_being_rewritten(name, tmp_path):
    folder = unpacked(name, tmp_path)
    before = contents(folder)
    assert_scores_as_it_did(folder, name)
    boxes = ["--boxes"] * folder.name.startswith("sprite")
    assert Image.open(document("watch", folder, "--seconds=1", *boxes)["out"]).n_frames > 1
    assert "data:image/gif" in Path(document("explain", folder, "--decisions=30")["out"]).read_text(
        "utf-8"
    )
    assert document("report", folder, "--out", tmp_path / "report")["runs"] == 1
    assert before.items() < contents(folder).items()


@pytest.mark.parametrize("name", RUNS)
def test_a_run_trains_on(name, tmp_path):
    folder = unpacked(name, tmp_path)
    before, more = episodes(folder), 40 if "gym:" in (folder / "config.json").read_text() else 1
    document("resume", folder, "--episodes", len(before) - 1 + more)
    assert episodes(folder)[:-more] == before
    assert document("eval", folder, "--episodes", 1)["episodes"] == 1


def test_the_runs_hold_replay_chunks_stencils_and_a_dropped_kind(tmp_path):
    assert len(list((unpacked("format-1/sprite-atari", tmp_path) / "replay").iterdir())) > 1
    state = checkpoint.load(unpacked("format-1/sprite-tanks", tmp_path), replay=False)
    assert not state["agent/encoder/kept"].all()
    assert (state["agent/encoder/finder/stencils/notes"][:, 4] == 4).sum() > 5


@pytest.mark.parametrize("stored", FORMATS)
def test_a_saved_finder_finds_what_it_did(stored, tmp_path):
    folder = unpacked(f"{stored}/finder", tmp_path)
    env = spriterl.make_env("battle-city", settings={"game.interference": 3})
    frames = [env.reset(seed=0)[0], *(env.step(step // 5 % 9)[0] for step in range(449))]
    finder = spriterl.ObjectFinder.load(folder / "finder.safetensors")
    found = [[list(one) for one in finder.find(frame)] for frame in frames[400:]]
    assert found == json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize("stored", FORMATS)
def test_a_suite_takes_another_seed_and_reports_both_as_one_method(stored, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)  # where its game is
    folder = unpacked(f"{stored}/suite", tmp_path)
    for run in folder.glob("*/*/seed-0"):
        assert_scores_as_it_did(run)
    assert [run["state"] for run in document("status", folder)["runs"]] == ["finished"] * 2
    again = ["suite", folder / "suite.toml", "--out", folder, "--agents=sprite", "--seeds=0,1"]
    assert (document(*again)["skipped"], document(*again)["skipped"]) == (1, 2)
    report = document("report", folder, "--out", tmp_path / "report")
    assert report["runs"] == 3
    assert "revision" not in Path(report["page"]).read_text("utf-8")


@pytest.mark.parametrize("name", RUNS)
def test_a_migration_leaves_no_setting_to_a_default(name, tmp_path):
    folder = RunFolder(unpacked(name, tmp_path))
    assert settings_of(folder.read_config()) == StoredRun(folder.path).config().settings()


def test_a_migrated_replay_holds_the_features_that_the_encoder_now_gives(tmp_path):
    """Fixed things have new ids. Those of the replay must be among the weights' own."""
    state = checkpoint.load(unpacked("format-1/sprite-atari", tmp_path), replay=True)
    (packed,) = load(state["agent/replay/unsealed"].tobytes()).values()
    ids = expand(packed)["ids"]
    assert np.isin(ids, state["agent/learner/ids"]).all() and {7, 19} < set(ids >> 40)


def test_an_exported_bot_takes_the_actions_that_it_took(tmp_path):
    folder = unpacked("format-2/bot", tmp_path)
    bot, env = spriterl.load(folder / "catch.bot"), gymnasium.make("Catch-v0")
    assert isinstance(env.unwrapped, toy_games.Catch)
    actions, _ = toy_games.played(bot, env, 10)
    assert actions == json.loads((folder / "actions.json").read_text())


@pytest.fixture
def scripted(tmp_path):
    """The runs of a pygame script, told of its new place in the way that the docs give."""
    folder = unpacked("format-2/script", tmp_path)
    for path in folder.glob("*/config.json"):
        config = json.loads(path.read_text())
        config["game"]["name"] = f"pygame:{folder / 'toy_script.py'}"
        path.write_text(json.dumps(config))
    stored = config["game"].keys() & ScriptSettings.worked_out
    settings = {f"game.{key}": config["game"][key] for key in stored}
    settings["game.score"] = "score"
    spriterl.make_env(config["game"]["name"], settings=settings)
    return folder


def test_a_scripts_run_scores_as_it_did_and_goes_on_learning(scripted):
    assert_scores_as_it_did(scripted / "run")
    document("resume", scripted / "run", "--frames=15k")
    assert document("eval", scripted / "run")["score"] > 4.5


def test_a_scripts_bot_and_its_folder_still_win(scripted):
    env = spriterl.make_env(
        f"pygame:{scripted / 'toy_script.py'}", settings={"game.score": "score"}
    )
    for bot in (spriterl.load(scripted / "script.bot"), spriterl.load(scripted / "run")):
        picture, score, over = env.reset(seed=0)[0], 0, False
        bot.reset()
        while not over:
            picture, reward, over, _, _ = env.step(bot.act(picture))
            score += reward
        assert score == 5
    env.close()


def test_a_demonstration_and_a_crash_play_again_and_the_demonstration_teaches(scripted):
    game = f"pygame:{scripted / 'toy_script.py'}"
    (demonstration,) = scripted.glob("demos/*.safetensors")
    assert document("replay", demonstration, f"--set=game.name={game}")["repeated"]
    (crash,) = scripted.glob("crashed/crashes/*")
    again = command("replay", crash, f"--set=game.name={game}", "--trust")
    assert again.status == 1 and "The game crashed again" in again.out
    flags = ["--set=game.score=score", "--demos", demonstration.parent, "--episodes=1"]
    assert document("train", game, *flags, "--out", scripted / "taught")["episodes"] == 1


def test_someone_elses_old_run_loads_without_its_script_but_needs_trust_for_its_module(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(trust, "_named_here", set())
    monkeypatch.setattr(trust, "user_state_path", lambda *_, **__: tmp_path / "state")
    assert spriterl.load(unpacked("format-2/script", tmp_path) / "run").repeat == 1
    with pytest.raises(spriterl.SpriterlError, match=r"toy_games:Catch-v0.*trust=True"):
        spriterl.load(folder := unpacked("format-2/sprite-gym", tmp_path))
    assert spriterl.load(folder, trust=True).repeat == 1
