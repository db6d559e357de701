"""Suites that train, in real processes and on a real Ray on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from unittest import mock

import pytest
from command_line import command, contents, document, episodes, refusal

from spriterl.suites import runner
from spriterl.suites.cluster import _inspect

SUITE = """
games = ["asterix"]
agents = ["random"]
seeds = [0, 1]
episodes = 30

[settings]
game.max_frames = 600
checkpoint.seconds = 0
"""
RUNS = ["asterix/random/seed-0", "asterix/random/seed-1"]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("suite") / "suite.toml"
    path.write_text(SUITE)
    return path


@pytest.fixture(scope="module")
def pooled(file):
    result = document("suite", file, "--out", file.parent / "pool", "--workers", 2)
    assert (result["finished"], result["failed"]) == (2, [])
    return file.parent / "pool"


def started(*words):
    words = [sys.executable, "-m", "spriterl", "suite", *map(str, words)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_episodes(process, run):
    while not (run / "episodes.csv").exists() or len(episodes(run)) < 4:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_a_run_of_a_suite_equals_the_same_run_alone(pooled, tmp_path):
    flags = ["--seed=1", "--episodes=30", "--set=game.max_frames=600"]
    document("train", "asterix", "--agent=random", *flags, "--out", tmp_path)
    assert episodes(tmp_path) == episodes(pooled / RUNS[1]) != episodes(pooled / RUNS[0])


def test_a_rerun_touches_no_finished_run_and_changed_settings_are_refused(file, pooled):
    before = contents(pooled / "asterix")
    assert document("suite", file, "--out", pooled)["skipped"] == 2
    assert "episodes was 30, and is now 31" in refusal(
        "suite", file, "--out", pooled, "--episodes=31"
    )
    assert "game.sticky" in refusal(
        "suite", file, "--out", pooled, "--set=game.sticky=0", "--seeds=7"
    )
    assert contents(pooled / "asterix") == before
    assert document("suite", file, "--out", pooled, "--seeds=0-2", "--dry-run")["skipped"] == 2


def test_ctrl_c_stops_the_workers_and_the_same_command_finishes_the_same_runs(
    file, pooled, tmp_path
):
    process = started(file, "--out", tmp_path, "--workers", 1)
    wait_for_episodes(process, tmp_path / RUNS[0])
    assert [run["state"] for run in document("status", tmp_path)["runs"]] == ["running", "waiting"]
    process.send_signal(signal.SIGINT)
    assert "give the same command again" in process.communicate()[1] and process.returncode == 130
    assert "running" not in command("status", tmp_path).out
    share = len(episodes(tmp_path / RUNS[0])[1:]) / 30
    with mock.patch.object(runner, "progress", wraps=runner.progress) as bar:
        assert document("suite", file, "--out", tmp_path, "--drop=checkpoint")["finished"] == 2
    assert bar.call_args.args[-1] == share  # the time left is worked out from here
    assert [episodes(tmp_path / run) for run in RUNS] == [episodes(pooled / run) for run in RUNS]

    assert not list(tmp_path.rglob("*.safetensors"))
    for name in ("resume", "eval"):
        assert "--drop" in refusal(name, tmp_path / RUNS[0])
    assert document("report", tmp_path, "--out", tmp_path / "report")["runs"] == 2


def test_a_failed_run_is_listed_with_its_log_and_the_others_finish(file, tmp_path):
    (tmp_path / RUNS[0]).parent.mkdir(parents=True)
    (tmp_path / RUNS[0]).write_text("in the way")
    result = command("suite", file, "--out", tmp_path, "--episodes=1")
    assert result.status == 1 and "1 of 2 runs are finished" in result.out
    assert re.search(r"failed: asterix/random/seed-0: .* is a file.*\n.*seed-0.log", result.out)
    assert [run["state"] for run in document("status", tmp_path)["runs"]] == ["failed", "finished"]


def test_ray_gives_the_pools_episodes_though_a_worker_is_killed(file, pooled, tmp_path):
    process = started(file, "--out", tmp_path, "--ray", "local")
    wait_for_episodes(process, tmp_path / RUNS[0])
    log = tmp_path / "logs" / f"{RUNS[0]}.log"
    trainer, worker = map(int, re.search(r"process (\d+), from (\d+)", log.read_text()).groups())
    for number in (worker, trainer):
        os.kill(number, signal.SIGKILL)
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    assert len(set(re.findall(r"from (\d+)", log.read_text()))) == 2
    assert [episodes(tmp_path / run) for run in RUNS] == [episodes(pooled / run) for run in RUNS]


def test_a_machine_that_does_not_see_the_folder_says_so(tmp_path):
    (tmp_path / "permit").touch()
    assert [_inspect(str(tmp_path / name))[0] for name in ("permit", "other")] == [True, False]


def test_a_ray_address_that_does_not_answer_is_refused(file, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        assert "cannot reach Ray" in refusal("suite", file, "--out", tmp_path, "--ray", address)
    assert "HOST:PORT" in refusal("suite", file, "--out", tmp_path, "--ray", "head")
