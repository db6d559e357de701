"""A worker's process."""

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
from typing import Any, NoReturn

from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.system.channel import Channel, connect, handle_stops

_PR_SET_PDEATHSIG = 1
_GRACE = 1  # seconds in which to close the games


def _listen(channel: Channel, calls: SimpleQueue[Any]) -> None:
    with suppress(EOFError):
        while True:
            calls.put(channel.receive())
    calls.put(None)
    time.sleep(_GRACE)
    os._exit(0)


def serve(channel: Channel, build: Callable[[], Any] | None) -> NoReturn:
    """Answer calls. The first builds the object, from `build` or else from a pickle."""
    handle_stops(lambda *_: None)
    if sys.platform == "linux":  # for a game that hangs while it holds the interpreter
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    sys.stdout = sys.stderr
    calls: SimpleQueue[Any] = SimpleQueue()
    Thread(target=_listen, args=(channel, calls), daemon=True).start()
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
        with suppress(EOFError):
            channel.send((result, failure, cautions))
        cautions.clear()
    if held is not None:
        held.close()
    sys.stdout.flush()
    os._exit(0)


if __name__ == "__main__":
    serve(connect(), None)
