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

_TRIES = 3  # of a run whose process is killed, as the system does when memory runs out
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1"
)


class Job(NamedTuple):
    """A few kilobytes. Weights and results travel through the shared folder, never in here."""

    config: dict[str, Any]
    folder: str
    log: str
    permit: str
    """A file that exists for as long as the suite should go on."""
    environment: dict[str, str]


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
        if status > 0:
            lines = log.read_text("utf-8", errors="replace").strip().splitlines()
            return lines[-1].removeprefix("error: ") if lines else f"exit status {status}"
    return f"its process was killed {_TRIES} times, last by signal {-status}"


def _attempt(job: Job) -> int:
    with Path(job.log).open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "spriterl.suites.worker"],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | _ONE_THREAD | {"PYTHONUTF8": "1"} | job.environment,
            start_new_session=True,  # Ctrl-C goes to the suite alone, which then stops its runs
        )
    assert process.stdin
    with process:  # leaving this closes its input, and waits
        with suppress(BrokenPipeError):
            process.stdin.write(json.dumps([job.config, job.folder]).encode() + b"\n")
        while process.poll() is None and Path(job.permit).exists():
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
    return process.returncode
