"""What passes between a script's process and its parent."""

from typing import Any, NamedTuple

PICTURE, ERRORS, FILES = "picture", "errors", "files"
"""In the folder that the two share. `FILES` holds the private copy."""
HEARTBEAT = -1
"""This byte of `PICTURE` keeps changing once the script has started, while Python gets turns."""
MOST_FLIPS = 1000
"""So many end a frame, even where frames end at ticks."""


class Launch(NamedTuple):
    """What a process is started with. Its paths are those in the private copy."""

    script: str
    search_path: list[str]
    """PYTHONPATH's folders."""
    arguments: list[str]
    variables: dict[str, str]
    """Set once Python has started, since it needs the real home folder to find its packages."""
    patience: float
    parent: int


class Start(NamedTuple):
    """Run the script afresh, until it can be played. The answer is a `Report`."""

    seed: int
    score: str | None
    over: str | None
    restarts: bool
    """Whether a score that falls back to its start means a new game, even in the same variable."""
    taps: tuple[str, ...]
    """Actions, and pauses such as "2s", that come first."""
    guesses: tuple[str, ...]
    """Actions to tap after those, for as long as the game has no score or is over."""
    fps: float
    by_tick: bool
    size: tuple[int, int] | None
    patience: int = 1800
    """The frames within which it must have been drawn, and have its score."""


class Report(NamedTuple):
    """What has happened since the last one."""

    frames: int
    gain: float
    ended: bool
    picture: Any
    """Its bytes. They cross in the shared file `PICTURE`, and only their number in the pipe."""


class Facts(NamedTuple):
    """The answer to "facts": where the episode stands."""

    now: float
    """In milliseconds."""
    line: tuple[tuple[str, int], ...]
    """The files and lines at which the frame ended."""
    size: tuple[int, int]
    score: float
    has_over: bool
    flips: int
    extra_flips: int
    """Those with neither a wait nor a look at the events since the flip before."""


class Failure(NamedTuple):
    """In place of any answer.

    crash, hang  the text is the user's traceback
    refusal      the text is one line
    scoreless    the game was drawn, and never had its score; the text is one line
    fault        our own code failed; the text is its traceback
    cleared      no failure: the last episode is gone, and the next waits for its files
    spent        the process could not rid itself of the last episode, and has ended
    """

    kind: str
    text: str = ""


def hung(seconds: float) -> str:
    """The last line of a hang's traceback."""
    return f"Hang: no frame ended in {seconds:g} seconds, which is game.hang_seconds"


def no_room(cause: str) -> str:
    return f"the temporary folder cannot take its files ({cause}); make room, or set TMPDIR"
