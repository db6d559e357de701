"""A worker's process. It ends when its input closes, as that does when its parent dies."""

import ctypes
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NoReturn

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.system.signals import STOPS

_PR_SET_PDEATHSIG = 1
_GRACE = 1  # seconds in which to close the games


def _listen(pipe: BinaryIO, calls: SimpleQueue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(pipe))
    calls.put(None)
    time.sleep(_GRACE)
    os._exit(0)


def serve(incoming: BinaryIO, outgoing: BinaryIO, build: Callable[[], Any] | None) -> NoReturn:
    """Answer calls. The first builds the object, from `build` or else from a pickle."""
    for number in STOPS:  # the parent still needs us, to save the run
        signal.signal(number, lambda *_: None)
    if sys.platform != "win32":  # so that the game's own processes can be stopped
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    if sys.platform == "linux":  # for a game that hangs while it holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a game may print
    sys.stdout = sys.stderr
    calls: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(incoming, calls), daemon=True).start()
    cautions: list[str] = []
    warnings.showwarning = lambda message, *_, **__: cautions.append(str(message))
    held: Any = None
    for method, arguments in iter(calls.get, None):
        result = None
        failure: Exception | None = None
        try:
            if held is None:
                held = (build or pickle.loads(*arguments))()
            else:
                result = getattr(held, method)(*arguments)
        except (SpriterlError, GameCrash, WorkerLost) as error:
            failure = error
        except Exception:
            failure = RuntimeError(f"in a worker:\n{traceback.format_exc().rstrip()}")
        with suppress(BrokenPipeError):
            outgoing.write(pickle.dumps((result, failure, cautions), 5))
            outgoing.flush()
        cautions.clear()
    if held is not None:
        held.close()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    serve(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), None)
