"""One run on several cores."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from command_line import document, outcome, refusal
from toy_games import Catch

import spriterl
from spriterl.core.errors import WorkerLost
from spriterl.system import workers

linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
SETTINGS = {
    "game.max_frames": 300,
    "encoder.fit_frames": 500,
    "agent.review_every": 500,
    "game.copies": 3,
}
SETTINGS |= {"agent.replay": 1000, "agent.epsilon_decisions": 1000, "checkpoint.seconds": 0}
SCRIPT = """
import random, sys, gymnasium, spriterl
from toy_games import Catch
print("started")

class Mine(Catch):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=random.randrange(1000))

gymnasium.register("Mine-v0", lambda: Mine())
runs = [spriterl.train("gym:Mine-v0", episodes=80, workers=n, out=str(n)) for n in (1, 2)]
print(runs[0].scores == runs[1].scores)
"""


def alive(process):
    status = Path(f"/proc/{process}/status")
    return status.exists() and "zombie" not in status.read_text()


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never came to pass")


@linux
def test_a_run_killed_on_two_workers_leaves_nothing_and_resumes_on_one_to_the_same(tmp_path):
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    spriterl.train("asterix", frames="14k", out=whole, settings=SETTINGS, workers=1)
    flags = [f"--set={key}={value}" for key, value in SETTINGS.items()]
    code = (
        "from spriterl.run.training import trainer as training; training._SAVING_SHARE = 0.3\n"
        "from spriterl.cli.main import main; main()"
    )
    words = ["train", "asterix", "--frames=14k", "--workers=2", "--out", killed, *flags]
    with subprocess.Popen([sys.executable, "-c", code, *words]) as run:
        log = killed / "episodes.csv"
        wait_until(lambda: log.exists() and log.read_text().count("\n") > 20)
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        maps = [Path(f"/proc/{pid}/maps").read_text() for pid in (run.pid, *children)]
        run.kill()
    assert len(children) == 2
    wait_until(lambda: not any(map(alive, children)))
    for mapped in maps:  # a segment in /dev/shm would outlive them
        assert "memfd:spriterl" in mapped and "/dev/shm" not in mapped
    assert 0 < document("eval", killed, "--episodes=1")["frames"] < 14_000
    document("resume", killed, "--workers=1")
    np.testing.assert_equal(outcome(killed), outcome(whole))
    one, two = (spriterl.evaluate(whole, episodes=20, workers=n)["scores"] for n in (1, 2))
    assert one == two and len(set(one)) > 1


def test_a_script_with_no_main_guard_and_a_game_of_its_own_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    path = os.pathsep.join(sys.path)
    result = subprocess.run(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert result.stdout.split() == ["started", "True"] and "Warning" not in result.stderr


@linux
@pytest.mark.parametrize(
    ("number", "words"), [("SIGKILL", "was killed by signal 9"), ("SIGSTOP", "has not answered")]
)
def test_a_worker_that_dies_or_hangs_is_named(number, words, monkeypatch):
    (worker,) = crew = workers.Workers(dict, [({"key": 1},)])
    for _ in range(3):
        worker.ask("get", "key")
        assert worker.answer() == 1
    monkeypatch.setattr(workers, "PATIENCE", 1)
    worker._longest, process = 0, worker.child.pid
    os.kill(process, getattr(signal, number))
    worker.ask("get", "key")
    with pytest.raises(WorkerLost, match=rf"worker 1 of 1 \(process {process}\) {words}"):
        worker.answer()
    crew.close()
    assert not alive(process)


class Shared(Catch):
    """All its instances have one ball."""

    common = [0]  # noqa: RUF012
    ball = property(lambda self: self.common[0], lambda self, x: self.common.__setitem__(0, x))


@pytest.mark.parametrize(("game", "copies"), [(Catch, 8), (Catch(), 1), (Shared, 1)])
def test_a_game_that_cannot_be_made_twice_has_one_copy(game, copies, tmp_path):
    spriterl.train(game, episodes=1, out=tmp_path, progress=False)
    assert f'"copies": {copies},' in (tmp_path / "config.json").read_text()


def test_a_papers_agent_keeps_one_copy_and_workers_are_counted(tmp_path):
    words = ["train", "pong", "--out", tmp_path]
    assert "as it plays one game" in refusal(*words, "--agent=bpro", "--set=game.copies=2")
    assert "workers = 0" in refusal(*words, "--workers=0")


@linux
def test_workers_play_the_game_as_the_users_program_has_changed_it(tmp_path, monkeypatch):
    step = Catch.step

    def rare_bonus(self, action):
        picture, reward, *rest = step(self, action)
        return picture, reward + 100 * (reward and self.ball == 6), *rest

    monkeypatch.setattr(Catch, "step", rare_bonus)
    monkeypatch.setattr("warnings.warn", pytest.fail)
    one, two = (
        spriterl.train(Catch, episodes=400, out=tmp_path / str(count), workers=count).scores
        for count in (1, 2)
    )
    assert one == two and 101 in two[-100:]


def test_where_workers_cannot_inherit_the_game_they_are_not_used(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.warns(UserWarning, match="stays in one process.*use the command line"):
        spriterl.train(Catch, episodes=60, out=tmp_path, workers=2)


class Harder(Catch):
    """Each instance pays one more in each of its episodes."""

    level = 0

    def reset(self, *, seed=None, options=None):
        self.level += 1
        return super().reset(seed=seed)

    def step(self, action):
        picture, reward, terminated, truncated, info = super().step(action)
        return picture, reward + self.level * terminated, terminated, truncated, info


@linux
def test_a_game_that_remembers_its_episodes_is_the_same_on_all_cores(tmp_path, monkeypatch):
    alone = spriterl.train(Harder, episodes=200, out=tmp_path / "alone", workers=1)
    clock = iter(np.arange(0, 1e4, 0.1))
    monkeypatch.setattr("spriterl.run.training.pacing.perf_counter", lambda: next(clock))
    monkeypatch.setattr("spriterl.run.training.pacing.cpu_count", lambda: 2)
    assert spriterl.train(Harder, episodes=200, out=tmp_path / "all").scores == alone.scores
    assert max(alone.scores) >= 200 / 8


def test_a_run_moves_onto_all_cores_by_itself_if_enough_is_left(tmp_path, monkeypatch):
    clock, spread = iter(np.arange(0, 1e4, 0.1)), []
    monkeypatch.setattr("spriterl.run.training.pacing.perf_counter", lambda: next(clock))
    monkeypatch.setattr("spriterl.run.training.pacing.cpu_count", lambda: 2)
    monkeypatch.setattr(
        "spriterl.run.training.worker_pool.Workers",
        lambda *a: spread.append(a) or workers.Workers(*a),
    )
    settings = {"game.max_frames": 100, "encoder.fit_frames": 500, "game.copies": 2}
    train = partial(spriterl.train, "asterix", settings=settings)
    train(episodes=30, out=tmp_path / "short")
    assert not spread
    moved = train(episodes=100, out=tmp_path / "long")
    assert [len(starts) for _, starts, *_ in spread] == [2]
    assert moved.scores == train(episodes=100, out=tmp_path / "1", workers=1).scores
    assert len(set(moved.scores)) > 1


def test_a_fault_of_ours_in_a_worker_is_not_the_games_crash():
    (worker,) = crew = workers.Workers(dict, [()])
    worker.ask("pop", "missing")
    with pytest.raises(RuntimeError, match=r"(?s)in a worker.*KeyError"):
        worker.answer()
    crew.close()
