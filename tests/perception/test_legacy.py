"""Finder 1 is state: what was stored with it keeps it, and nothing else gets it."""

import json
import shutil
from pathlib import Path

import pytest
from safetensors.numpy import load_file

import spriterl

STORED = Path(__file__).parents[1] / "stored_runs" / "format-1"


def unpacked(name, place):
    shutil.unpack_archive(STORED / f"{name}.tar.xz", place)
    return place / name


def test_a_finder_1_that_is_saved_again_finds_what_it_did(tmp_path):
    folder = unpacked("finder", tmp_path)
    spriterl.ObjectFinder.load(folder / "finder.safetensors").save(tmp_path / "again")
    assert load_file(tmp_path / "again")["revision"] == 1
    finder = spriterl.ObjectFinder.load(tmp_path / "again")
    env = spriterl.make_env("battle-city", settings={"game.interference": 3})
    frames = [env.reset(seed=0)[0], *(env.step(step // 5 % 9)[0] for step in range(449))]
    found = [[list(one) for one in finder.find(frame)] for frame in frames[400:]]
    assert found == json.loads((folder / "found.json").read_text())


@pytest.mark.parametrize(("checkpoint", "revision"), [(True, 1), (False, 2)])
def test_a_run_keeps_finder_1_only_if_it_has_a_checkpoint(checkpoint, revision, tmp_path):
    folder = unpacked("early-sprite", tmp_path)
    path = folder / "checkpoint.safetensors"
    frames = load_file(path)["log/frames"][-1].item() + 100 if checkpoint else 100
    if not checkpoint:
        path.unlink()
    spriterl.resume(folder, frames=frames, progress=False)
    state = load_file(path)
    assert state["agent/encoder/finder/revision"] == revision
    assert "finder" not in json.loads((folder / "config.json").read_text())["encoder"]


@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("sprite", {"encoder.name": "sprite"}),
        ("opt", {"encoder.name": "true-objects", "learner.name": "network"}),
    ],
)
def test_an_encoder_that_is_named_has_todays_player_model_and_mirrors(agent, settings, tmp_path):
    settings = settings | {"encoder.fit_frames": 2000, "test.episodes": 0}
    spriterl.train("battle-city", agent, frames=50, out=tmp_path, settings=settings, progress=False)
    state = load_file(tmp_path / "checkpoint.safetensors")
    assert state["agent/encoder/player/odds"].any()
    assert (state["agent/encoder/mirrors/opposites"] != range(255)).any()
