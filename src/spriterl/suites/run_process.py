"""The process that trains one run of a suite. `launch` starts it."""

import json
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.run import train as run
from spriterl.run.config.config import stored_config
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.suites.folder import STOPPED

_PATIENCE = 120  # seconds; the process of a lost worker may still be saving


def _stop_when_input_closes() -> None:
    # On Windows, loading a library hangs while any thread waits on the standard input itself.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        signal.raise_signal(signal.SIGTERM)  # on Windows `os.kill` would skip the handler

    threading.Thread(target=wait, daemon=True).start()


def main() -> int:
    document, path = json.loads(sys.stdin.readline())
    folder = RunFolder(path)
    print(f"process {os.getpid()}, from {os.getppid()}", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _stop_when_input_closes()
        # The suite has checked this run's config, and the code that it names.
        if (folder.path / CONFIG).exists():
            with folder.locked(_PATIENCE):
                pass
            run.resume(folder, None, None, show=True, workers=1, trust=True)
        else:
            run.start(stored_config(document, trusted=True), folder.path, show=True, workers=1)
    except KeyboardInterrupt:
        sys.stdout.flush()
        sys.stdout.buffer.write(STOPPED.encode())  # with no carriage return on Windows
        return 128 + signal.SIGTERM
    except GameCrash as crash:
        print(crash)
        return 1
    except (SpriterlError, WorkerLost) as error:
        print(f"error: {error}")
        return 2
    except Exception as error:
        traceback.print_exc()
        print(f"{type(error).__name__}: {error}")  # the last line is the cause
        return 1
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return 0


if __name__ == "__main__":
    sys.exit(main())
