"""The process that trains one run of a suite. `launch` starts it."""

import json
import os
import signal
import sys
import threading

from spriterl.commands import run
from spriterl.config.config import stored_config
from spriterl.core.errors import SpriterlError
from spriterl.storage.folder import CONFIG, RunFolder
from spriterl.suites.folder import STOPPED

_PATIENCE = 120  # seconds; the process of a lost worker may still be finishing its episode


def _stop_when_input_closes() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def main() -> int:
    document, path = json.loads(sys.stdin.readline())
    folder = RunFolder(path)
    print(f"process {os.getpid()}, from {os.getppid()}", flush=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        if (folder.path / CONFIG).exists():
            with folder.locked(_PATIENCE):
                pass
            run.resume(folder, None, None, show=True)
        else:
            run.start(stored_config(document), folder.path, show=True)
    except KeyboardInterrupt:
        print(STOPPED, end="")
        return 128 + signal.SIGTERM
    except SpriterlError as error:
        print(f"error: {error}")
        return 2
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    return 0


if __name__ == "__main__":
    sys.exit(main())
