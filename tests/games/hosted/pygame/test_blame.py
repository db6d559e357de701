"""Only what a script itself does is its crash."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from command_line import document, episodes

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
LOOP = "score = 0\nwhile True:\n    score += 1\n    pygame.display.flip()"
SCRIPT = Path(__file__).parents[3] / "toy_script.py"


def test_a_script_that_is_killed_has_not_crashed_and_one_that_aborts_has(script):
    (game := script(LOOP)).reset()
    os.kill(game._process._child.pid, signal.SIGKILL)
    with pytest.raises(WorkerLost, match=r"game\.py was killed by signal 9"):
        game.step(0)
    with pytest.raises(GameCrash, match=r"(?s)line 7.*Aborted"):
        script("os.abort()").reset()


def test_sigterm_does_not_reach_a_script_even_if_it_has_a_handler(script):
    game = script(f"import signal\nsignal.signal(signal.SIGTERM, lambda *_: sys.exit())\n{LOOP}")
    game.reset()
    os.kill(game._process._child.pid, signal.SIGTERM)
    assert [game.step(0) for _ in range(3)] == [(1, 1, False, False, False)] * 3


def test_a_suspended_script_has_not_hung(script):
    (game := script(LOOP, hang_seconds=0.5)).reset()
    child = psutil.Process(game._process._child.pid)
    child.suspend()
    time.sleep(2.6)
    child.resume()
    assert game.step(0) == (1, 1, False, False, False)


def test_a_full_disk_under_a_save_is_not_the_scripts_crash(script):
    with pytest.raises(SpriterlError, match=r"temporary folder.*No space"):
        script("import errno\nraise OSError(errno.ENOSPC, 'No space left on device')").reset()


def test_a_fault_in_our_code_inside_its_process_is_ours(script):
    sabotage = "pygame.display.flip()\nimport numpy\npygame.transform.scale = None\n"
    game = script(f"score = 0\n{sabotage}pygame.display.set_mode((9, 9))\n{LOOP}")
    game.reset()
    with pytest.raises(RuntimeError, match=r"(?s)spriterl itself failed.*_surface") as fault:
        game.step(0)
    assert not game.raised(fault.value)


def test_sigterm_to_a_whole_job_on_workers_saves_it_and_it_resumes_to_the_same(tmp_path):
    words = ["train", f"pygame:{SCRIPT}", "--set=game.score=score", "--set=game.copies=2"]
    words += ["--frames=12k", "--workers=2", "--out"]
    whole = document(*words, tmp_path / "whole")
    assert whole["score"] > 4.5  # random play has 0.7 of 5
    log = tmp_path / "stopped" / "episodes.csv"
    with subprocess.Popen([sys.executable, "-m", "spriterl", *words, log.parent]) as job:
        while job.poll() is None and not (log.exists() and log.read_text().count("\n") > 40):
            time.sleep(0.005)
        parent = psutil.Process(job.pid)
        family = [*parent.children(recursive=True), parent]
        for process in family:
            process.terminate()
    assert job.returncode == 143 and len(family) == 5
    resumed = document("resume", log.parent, "--workers=1")
    assert not resumed["crashes"] and episodes(log.parent) == episodes(tmp_path / "whole")
