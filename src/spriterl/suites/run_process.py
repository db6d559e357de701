"""The process that trains one run of a suite. `launch` starts it."""

import os
import signal
import sys
import traceback
from contextlib import suppress
from threading import Thread
from typing import Any

from spriterl.analysis import run_output
from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.run import train
from spriterl.run.config.config import stored_config
from spriterl.run.storage.folder import CONFIG
from spriterl.run.stored_run import StoredRun
from spriterl.suites.folder import STOPPED
from spriterl.system.channel import Channel, connect, handle_stops

_PATIENCE = 120  # seconds; the process of a lost worker may still be saving
_LONGEST_CAUSE = 1000  # characters, which fit in the pipe


def _stop_when_dismissed(channel: Channel) -> None:
    os.read(channel.incoming.fileno(), 1)  # a buffered read would hold its lock as Python exits
    signal.raise_signal(signal.SIGTERM)  # on Windows `os.kill` would skip the handler


def _train(document: dict[str, Any], path: str) -> None:
    """The suite has checked this run's config, and the code that it names."""
    run = StoredRun(path, trusted=True)
    if not (run.folder.path / CONFIG).exists():
        train.start(stored_config(document, trusted=True), path, 1, run_output, show=True)
        return
    with run.folder.locked(_PATIENCE):
        pass
    train.resume(run, None, None, 1, run_output, show=True)


def _outcome(channel: Channel) -> str | None:
    """The cause of a failure, if the run fails."""
    job = channel.receive()
    print(f"process {os.getpid()}, from {os.getppid()}", flush=True)
    try:
        handle_stops(signal.default_int_handler)
        Thread(target=_stop_when_dismissed, args=(channel,), daemon=True).start()
        _train(*job)
    except KeyboardInterrupt:
        sys.stdout.flush()
        sys.stdout.buffer.write(STOPPED.encode())  # with no carriage return on Windows
    except (GameCrash, SpriterlError, WorkerLost) as error:
        print(error)
        return str(error)
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return None


if __name__ == "__main__":
    with suppress(EOFError):
        cause = _outcome(parent := connect())
        parent.send(cause and cause.strip().rpartition("\n")[2][:_LONGEST_CAUSE])
