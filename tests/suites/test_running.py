"""Suites that train, in real processes and on a real Ray on loopback."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from command_line import command, contents, document, episodes, refusal

from spriterl.run.config.config import new_config
from spriterl.suites import launch, runner
from spriterl.suites.cluster import _inspect
from spriterl.suites.folder import STOPPED
from spriterl.system.files import folder_name

GAME = "gym:walk:Walk"
SUITE = f"""
games = ["{GAME}"]
agents = ["random"]
seeds = [0, 1]
episodes = 30

[settings]
checkpoint.seconds = 0
"""
HOME = f"{folder_name(GAME)}/random"
RUNS = [f"{HOME}/seed-0", f"{HOME}/seed-1"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    """Beside the game, in the current folder, which is the only place where that is found."""
    path = tmp_path_factory.mktemp("suite") / "suite.toml"
    path.write_text(SUITE)
    shutil.copy(Path(__file__).with_name("walk.py"), path.parent)
    with contextlib.chdir(path.parent):
        yield path


@pytest.fixture(scope="module")
def pooled(file):
    result = document("suite", file, "--out", file.parent / "pool", "--workers", 2)
    assert (result["finished"], result["failed"]) == (2, [])
    return file.parent / "pool"


@pytest.fixture
def brake(file):
    """The game is slow until this file is removed."""
    (path := file.with_name("brake")).touch()
    yield path
    path.unlink(missing_ok=True)


def started(*words):
    words = [sys.executable, "-m", "spriterl", "suite", *map(str, words)]
    return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def wait_for_episodes(process, run):
    while not (run / "episodes.csv").exists() or len(episodes(run)) < 3:
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def test_a_run_of_a_suite_equals_the_same_run_alone(pooled, tmp_path):
    document("train", GAME, "--agent=random", "--seed=1", "--episodes=30", "--out", tmp_path)
    assert episodes(tmp_path) == episodes(pooled / RUNS[1]) != episodes(pooled / RUNS[0])


def test_a_rerun_touches_no_finished_run_and_changed_settings_are_refused(file, pooled):
    before = contents(pooled / HOME)
    assert document("suite", file, "--out", pooled)["skipped"] == 2
    assert "episodes was 30, and is now 31" in refusal(
        "suite", file, "--out", pooled, "--episodes=31"
    )
    assert "game.repeat" in refusal(
        "suite", file, "--out", pooled, "--set=game.repeat=2", "--seeds=7"
    )
    assert contents(pooled / HOME) == before
    assert document("suite", file, "--out", pooled, "--seeds=0-2", "--dry-run")["skipped"] == 2


@posix
def test_ctrl_c_stops_the_workers_and_the_same_command_finishes_the_same_runs(
    file, pooled, brake, tmp_path
):
    process = started(file, "--out", tmp_path, "--workers", 1)
    wait_for_episodes(process, tmp_path / RUNS[0])
    assert [run["state"] for run in document("status", tmp_path)["runs"]] == ["running", "waiting"]
    process.send_signal(signal.SIGINT)
    assert "give the same command again" in process.communicate()[1] and process.returncode == 130
    brake.unlink()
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


def test_a_run_stops_and_saves_with_no_signal_from_outside_and_none_of_os_kill(
    file, brake, tmp_path
):
    """As it must on Windows, where `os.kill` ends a process at once."""
    (tmp_path / "sitecustomize.py").write_text("import os\nos.kill = lambda *_: os._exit(15)")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    config = new_config({"game": GAME, "agent": "random", "episodes": 1000}).document()
    run, log, permit = (tmp_path / name for name in ("run", "log", "permit"))
    job = launch.Job(config, str(run), str(log), str(permit), {"PYTHONPATH": path})
    permit.touch()
    with ThreadPoolExecutor() as threads:
        cause = threads.submit(launch.launch, job)
        while not (run / "episodes.csv").exists() and not cause.done():
            time.sleep(0.01)
        permit.unlink()
    assert cause.result() is None and log.read_bytes().endswith(STOPPED.encode())
    assert (run / "checkpoint.safetensors").exists() and not (run / "result.json").exists()


@pytest.mark.parametrize(("status", "cause"), [(-9, "signal 9"), (0xC0000005, "0xc0000005")])
def test_a_run_that_the_system_kills_is_tried_three_times(status, cause, tmp_path):
    with mock.patch.object(launch, "_attempt", return_value=(status, None)) as attempt:
        job = launch.Job({}, "", str(tmp_path / "log"), str(tmp_path), {})
        assert launch.launch(job).endswith(cause) and attempt.call_count == 3


def test_a_failed_run_is_listed_with_its_log_and_the_others_finish(file, tmp_path):
    (tmp_path / RUNS[0]).parent.mkdir(parents=True)
    (tmp_path / RUNS[0]).write_text("in the way")
    result = command("suite", file, "--out", tmp_path, "--episodes=1")
    assert result.status == 1 and "1 of 2 runs are finished" in result.out
    assert re.search(rf"failed: {RUNS[0]}: .* is a file.*\n.*seed-0.log", result.out)
    assert [run["state"] for run in document("status", tmp_path)["runs"]] == ["failed", "finished"]


@posix
def test_ray_gives_the_pools_episodes_though_a_worker_is_killed(file, pooled, brake, tmp_path):
    process = started(file, "--out", tmp_path, "--ray", "local")
    wait_for_episodes(process, tmp_path / RUNS[0])
    log = tmp_path / "logs" / f"{RUNS[0]}.log"
    trainer, worker = map(int, re.search(r"process (\d+), from (\d+)", log.read_text()).groups())
    for number in (worker, trainer):
        os.kill(number, signal.SIGKILL)
    brake.unlink()
    out, err = process.communicate()
    assert process.returncode == 0, out + err
    assert len(set(re.findall(r"from (\d+)", log.read_text()))) == 2
    assert "GPUs: ''" in log.read_text()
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
