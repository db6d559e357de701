"""Starting one run's process and seeing it through. The pool and Ray both call this.

A run has a process of its own, so that a crash or a leak ends with it. That process stops, as on
SIGTERM, when its standard input closes: when we close it, and also when we die.
"""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.system.workers import ONE_THREAD

_TRIES = 3  # of a run whose process is killed, as the system does when memory runs out
_CRASHED = 0xC0000000  # on Windows, the lowest exit status of a process that the system ended


class Job(NamedTuple):
    """A few kilobytes. Weights and results travel through the shared folder, never in here."""

    config: dict[str, Any]
    folder: str
    log: str
    permit: str
    """A file that exists for as long as the suite should go on."""
    environment: dict[str, str]
    directory: str = "."
    """Where the suite was started: a user's game and its files are looked for there."""


def launch(job: Job) -> str | None:
    """Train the run until it is finished or the permit is gone. Returns the cause of a failure."""
    log = Path(job.log)
    log.parent.mkdir(parents=True, exist_ok=True)
    for _ in range(_TRIES):
        if not Path(job.permit).exists():
            return None
        status = _attempt(job)
        if status in (0, 128 + signal.SIGTERM):
            return None
        if 0 < status < _CRASHED:
            lines = log.read_text("utf-8", errors="replace").strip().splitlines()
            return lines[-1].removeprefix("error: ") if lines else f"exit status {status}"
    cause = f"signal {-status}" if status < 0 else f"the fault {status:#x}"
    return f"its process was killed {_TRIES} times, last by {cause}"


def _attempt(job: Job) -> int:
    with Path(job.log).open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "spriterl.suites.run_process"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | ONE_THREAD | {"PYTHONUTF8": "1"} | job.environment,
            cwd=job.directory if Path(job.directory).is_dir() else None,
            # Ctrl-C goes to the suite alone, which then stops its runs.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # Windows' way
        )
    assert process.stdin
    with process:  # leaving this closes its input, and waits
        with suppress(OSError):  # it has died already
            process.stdin.write(json.dumps([job.config, job.folder]).encode() + b"\n")
        while process.poll() is None and Path(job.permit).exists():
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
    return process.returncode
