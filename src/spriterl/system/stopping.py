"""Ctrl-C and SIGTERM, put off until the run can be saved."""

import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from types import FrameType

from spriterl.system.channel import STOPS

_ECHO_SECONDS = 0.1  # `timeout` and other wrappers pass one signal on twice


class Stopped(KeyboardInterrupt):
    """A signal ended the work. The message says what was kept."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.signal_number = signal_number


class StopRequest:
    """The first signal is only noted. A second one interrupts at once."""

    def __init__(self) -> None:
        self.signal_number = 0
        self._time = -math.inf
        self.patient = False
        """Whether there is something to save first. Otherwise the first signal interrupts too."""

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if monotonic() - self._time < _ECHO_SECONDS:
            return
        repeated, self.signal_number, self._time = self.signal_number, number, monotonic()
        if repeated or not self.patient:
            raise KeyboardInterrupt


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    """Handle both signals for a while. Python lets only the main thread do so."""
    request = StopRequest()
    main = threading.current_thread() is threading.main_thread()
    numbers = STOPS if main else ()
    before = {number: signal.signal(number, request) for number in numbers}
    try:
        yield request
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
