"""The errors that are meant for users. Anything else that is raised is a fault of ours."""

import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

_OUR_FILES = (str(Path(__file__).parents[1] / "_")[:-1], "<frozen importlib")


class SpriterlError(ValueError):
    """Something that the user can mend. The message is one line that names the cause."""


class DivergedError(SpriterlError):
    """A learner's weights have left the range of useful numbers."""


class GameCrash(Exception):
    """A user's game raised or hung in another process. The message is its whole traceback."""


class WorkerLost(Exception):
    """A worker or a script's process was killed, or stopped answering. The message is one line."""


@contextmanager
def naming(file: object) -> Iterator[None]:
    """Say in which file a user's mistake lies."""
    try:
        yield
    except SpriterlError as error:
        raise SpriterlError(f"{file}: {error}") from None


def users_traceback(error: BaseException) -> str:
    """The traceback as the user's code alone would have printed it, without our own frames."""
    whole = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = whole
    while link:
        link.stack[:] = _users_frames(link.stack) or link.stack
        link = link.__cause__ or link.__context__
    return "".join(whole.format()).rstrip()


def stack_traceback(stack: Iterable[traceback.FrameSummary], cause: str) -> str:
    """The same for a game that has hung or died at this stack, and has raised nothing."""
    calls = "".join(traceback.format_list(_users_frames(stack)))
    return f"Traceback (most recent call last):\n{calls}{cause}"


def _users_frames(stack: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    return [frame for frame in stack if not frame.filename.startswith(_OUR_FILES)]
