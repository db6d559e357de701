"""A worker's process. It ends when its input closes, as that does when its parent dies."""

import ctypes
import os
import pickle
import signal
import sys
import time
import traceback
import warnings
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from spriterl.core.errors import GameCrash, SpriterlError

_PR_SET_PDEATHSIG = 1
_GRACE = 1  # seconds in which to close the games


def _listen(pipe: BinaryIO, calls: SimpleQueue[Any]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(pipe))
    calls.put(None)
    time.sleep(_GRACE)
    os._exit(0)


def _own_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Take standard input and output away from the game, which may print."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the parent still needs us, to save the run
        signal.signal(number, lambda *_: None)
    if sys.platform == "linux":  # for a game that hangs while it holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    incoming, outgoing = _own_pipes()
    calls: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(incoming, calls), daemon=True).start()
    cautions: list[str] = []
    warnings.showwarning = lambda message, *_, **__: cautions.append(str(message))
    held: Any = None
    for method, arguments in iter(calls.get, None):
        result, failure = None, None
        try:
            if held is None:
                cls, start = pickle.loads(*arguments)
                held = cls(*start)
            else:
                result = getattr(held, method)(*arguments)
        except (SpriterlError, GameCrash) as error:
            failure = error
        except Exception:
            failure = GameCrash(traceback.format_exc().rstrip())
        with suppress(BrokenPipeError):
            outgoing.write(pickle.dumps((result, failure, cautions), 5))
            outgoing.flush()
        cautions.clear()
    if held is not None:
        held.close()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
