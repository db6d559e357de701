"""The one protocol between a process and its child: pickles, in order, over two pipes.

A child ends when its input closes, as that also does when its parent dies. It starts with Ctrl-C
and SIGTERM blocked, since SLURM and systemd signal every process of a job, and a parent needs its
children to save its work.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable
from typing import IO, Any

STOPS = (signal.SIGINT, signal.SIGTERM)


class Channel:
    """Either end of the pipes. Both methods raise `EOFError` once the other end has gone."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming, self.outgoing = incoming, outgoing

    def send(self, message: object) -> None:
        self.send_pickled(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))

    def send_pickled(self, message: bytes) -> None:
        try:
            self.outgoing.write(message)
            self.outgoing.flush()
        except OSError as error:
            raise EOFError from error

    def receive(self) -> Any:
        try:
            return pickle.load(self.incoming)
        except (OSError, pickle.UnpicklingError) as error:  # it died in mid-message
            raise EOFError from error


def connect(incoming: int = 0, outgoing: int = 1) -> Channel:
    """In a child: take over its pipes. It then reads nothing else, and prints to stderr."""
    channel = Channel(os.fdopen(os.dup(incoming), "rb"), os.fdopen(os.dup(outgoing), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return channel


def handle_stops(handler: Callable[..., object]) -> None:
    """In a child: let Ctrl-C and SIGTERM through to a handler, and to the processes it starts."""
    for number in STOPS:
        signal.signal(number, handler)
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
