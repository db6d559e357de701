import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from command_line import SHORT, SHORT_FLAGS, command, contents, document, episodes, outcome, refusal

import spriterl
from spriterl.run import assembly
from spriterl.run.storage import checkpoint
from spriterl.run.storage.folder import RunFolder

TRAIN = ["train", "asterix", "--agent", "bpro", "--episodes", "8", *SHORT_FLAGS]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    document(*TRAIN, "--out", folder)
    return outcome(folder)


def test_one_seed_gives_one_run_and_another_seed_another(unbroken, tmp_path):
    for seed in (0, 1):
        out = tmp_path / str(seed)
        spriterl.train("asterix", "bpro", episodes=8, seed=seed, out=out, settings=SHORT)
    np.testing.assert_equal(outcome(tmp_path / "0"), unbroken)
    assert episodes(tmp_path / "1") != unbroken[0]


def test_a_run_resumed_to_a_new_total_equals_an_unbroken_one(unbroken, tmp_path):
    spriterl.train("asterix", "bpro", frames=700, out=tmp_path, settings=SHORT)
    document("eval", tmp_path, "--episodes", 1)
    assert document("resume", tmp_path, "--episodes", 8)["episodes"] == 8
    np.testing.assert_equal(outcome(tmp_path), unbroken)
    assert document("resume", tmp_path, "--episodes", 2)["episodes"] == 8
    assert RunFolder(tmp_path).read_config()["episodes"] == 8


def test_a_run_resumes_from_what_a_kill_at_any_file_operation_leaves(
    unbroken, tmp_path, monkeypatch
):
    """The folder is read just before each rename and each row of the CSV."""
    folder, moments = tmp_path / "run", []

    def reading(function):
        def read_first(*arguments):
            if folder.exists():
                moments.append(contents(folder))
                del moments[7:-2]  # the first and the last are enough
            return function(*arguments)

        return read_first

    with monkeypatch.context() as patch:
        patch.setattr("spriterl.run.training.trainer._SAVING_SHARE", float("inf"))
        patch.setattr(Path, "replace", reading(Path.replace))
        patch.setattr(RunFolder, "append_episode", reading(RunFolder.append_episode))
        document(*TRAIN, "--set", "checkpoint.seconds=0", "--out", folder)
    assert len(moments) == 9
    for files in moments:
        shutil.rmtree(folder)
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        document("resume", folder)
        np.testing.assert_equal(outcome(folder), unbroken)
        assert not list(folder.glob(".*.partial"))


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("number", [9, 15], ids=["SIGKILL", "SIGTERM"])
def test_a_process_that_gets_a_signal_resumes_to_the_same_run(number, unbroken, tmp_path):
    script = (
        "import os; from spriterl.run.storage.log import EpisodeLog as Log; add = Log.add\n"
        f"def kill(log): len(log) == 3 and os.kill(os.getpid(), {number})\n"
        "Log.add = lambda log, *episode: (add(log, *episode), kill(log))\n"
        "from spriterl.cli.main import main; main()"
    )
    words = [sys.executable, "-c", script, *TRAIN, "--out", tmp_path]
    result = subprocess.run(words, capture_output=True, text=True)
    if number == signal.SIGTERM:
        assert result.returncode == 143
        assert result.stderr.endswith(f"3 episodes saved. To go on: spriterl resume {tmp_path}\n")
    else:
        assert result.returncode == -signal.SIGKILL
    document("resume", tmp_path)
    np.testing.assert_equal(outcome(tmp_path), unbroken)


@pytest.mark.parametrize(("presses", "saved"), [([0], 2), ([0, 0], 2), ([0, 0.2], 0)])
def test_ctrl_c_saves_in_mid_episode_and_twice_stops_at_once(
    presses, saved, unbroken, tmp_path, monkeypatch
):
    build_game, handler = assembly.build_game, signal.getsignal(signal.SIGINT)

    def interrupted(config, purpose):
        game = build_game(config, purpose)
        step, steps = game.step, iter(range(10**6))

        def counted(action):
            for pause in presses * (next(steps) == 150):
                time.sleep(pause)
                signal.raise_signal(signal.SIGINT)
            return step(action)

        game.step = counted
        return game

    with monkeypatch.context() as patch:
        patch.setattr(assembly, "build_game", interrupted)
        result = command(*TRAIN, "--out", tmp_path / "my run")
    assert result.status == 130
    assert f"{saved} episodes saved. To go on: spriterl resume '{tmp_path}/my run'" in result.err
    assert signal.getsignal(signal.SIGINT) is handler
    document("resume", tmp_path / "my run")
    np.testing.assert_equal(outcome(tmp_path / "my run"), unbroken)


def test_a_full_disk_leaves_the_last_checkpoint_whole(unbroken, tmp_path):
    resource = pytest.importorskip("resource")
    spriterl.train("asterix", "bpro", episodes=2, out=tmp_path, settings=SHORT)
    saved = (tmp_path / checkpoint.CHECKPOINT).read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(saved) // 2, limits[1]))
    try:
        message = refusal("resume", tmp_path, "--episodes", 8)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert f"cannot write {tmp_path / checkpoint.CHECKPOINT}" in message
    assert (tmp_path / checkpoint.CHECKPOINT).read_bytes() == saved
    document("resume", tmp_path)
    np.testing.assert_equal(outcome(tmp_path), unbroken)


def test_a_chunk_is_written_once_and_removed_when_no_checkpoint_names_it(tmp_path):
    chunks = {f"replay/sealed/{n}": np.full(5, n, np.uint8) for n in range(3)}
    first, second = dict(list(chunks.items())[:2]), dict(list(chunks.items())[1:])
    checkpoint.save(tmp_path, first)
    (kept,) = (tmp_path / "replay").glob("1-*")
    inode = kept.stat().st_ino
    checkpoint.save(tmp_path, second | {"weights": np.arange(6).reshape(2, 3).T})
    assert (len(contents(tmp_path / "replay")), kept.stat().st_ino) == (2, inode)
    weights = {"weights": np.array([[0, 3], [1, 4], [2, 5]])}
    np.testing.assert_equal(checkpoint.load(tmp_path, replay=True), second | weights)
    kept.write_bytes(b"")
    np.testing.assert_equal(checkpoint.load(tmp_path, replay=False), weights)
    with pytest.raises(spriterl.SpriterlError, match=kept.name):
        checkpoint.load(tmp_path, replay=True)
