"""What passes between a hosted game's process and its parent."""

from typing import Any, NamedTuple

from spriterl.core.lens import Shrink

PICTURE, ERRORS = "picture", "errors"
"""These files are in the folder that the two share."""
HEARTBEAT = -1
"""This byte of `PICTURE` keeps changing once the game has started, while Python gets turns."""
MOST_FLIPS = 1000
"""So many end a frame, even where frames end at ticks."""


Line = tuple[str, int]
"""A file, and the number of a line in it."""
Values = dict[str, float | bool | str]
"""The answer to "values": expressions in the game, and what they give."""


class Start(NamedTuple):
    """Run the game afresh, until it can be played. The answer is a `Report`."""

    seed: int
    score: str | None = None
    over: str | None = None
    lives: str | None = None
    restarts: bool = False
    """Whether a score that falls back to its start means a new game, even in the same variable."""
    end_on_reset: bool = False
    """Whether a score that is set anew means a new game, even if it has not fallen."""
    taps: tuple[str, ...] = ()
    """Actions, and pauses such as "2s", that come first."""
    guesses: tuple[str, ...] = ()
    """Actions to tap after those, for as long as the game has no score or is over."""
    fps: float = 60
    frame_end: str = "flip"
    size: tuple[int, int] | None = None
    patience: int = 1800
    """The frames within which it must have been drawn, and have its score."""
    exploring: bool = False
    """Whether it is for a look at the menus: it begins at the first flip, and is not judged."""
    lines: bool = False
    """Whether the lines that run are noted, from now on."""
    shrink: Shrink = "skip"
    options: Any = None
    """This is what else a kind of game needs to start."""


class Hold(NamedTuple):
    """Hold these keys for both so many frames and so many seconds. The answer is a `Report`."""

    keys: tuple[str, ...]
    frames: int
    seconds: float = 0
    pictured: bool = True
    traced: bool = False
    hasty: bool = False
    """Whether only the last frame is drawn."""
    inspected: bool = False
    """Whether the report has an `insight`. The rest are then as in an `Inspection`."""
    expressions: tuple[str, ...] = ()
    patience: float | None = None


class Crop(NamedTuple):
    """This asks for a part of the full picture."""

    x: int
    y: int
    width: int
    height: int


class Load(NamedTuple):
    """Return to a state that the question "save" has kept. The answer is whether it was there."""

    keeper: int
    """This numbers the state. A script's has the id of the process that holds it."""


class Drop(NamedTuple):
    """Free a state that the question "save" has kept."""

    keeper: int


class Report(NamedTuple):
    """What has happened since the last one."""

    frames: int
    gain: float
    ended: bool
    died: bool
    restarted: bool
    """Whether the score showed that a new game has begun."""
    picture: Any
    """Its bytes. They cross in the shared file `PICTURE`, and only their number in the pipe."""
    insight: Any = None
    """This is what `Inspector.take` gives."""


class Facts(NamedTuple):
    """The answer to "facts": where the episode stands."""

    now: float
    """In milliseconds."""
    size: tuple[int, int]
    score: float
    has_numbers: bool
    """Whether the score and the lives exist."""
    has_over: bool
    is_over: bool
    flips: int = 0
    extra_flips: int = 0
    """Those with neither a wait nor a look at the events since the flip before."""
    timer_waits: int = 0
    """How often it has slept until a timer's event."""


class Trace(NamedTuple):
    """The answer to "trace": what ran in the traced frames since it was last asked for."""

    steady: frozenset[Line]
    """These lines ran in every frame."""
    seen: frozenset[Line]
    """These ran in any."""
    rectangles: tuple[tuple[int, ...], ...]
    """Each was asked whether it holds a point. They are (x, y, width, height)."""


class Failure(NamedTuple):
    """In place of any answer.

    crash, hang  the text is the user's traceback
    died         a fork of a saved state was killed; the text is its exit status
    refusal      the text is one line
    scoreless    the game was drawn, and never had its score; the text is one line
    lost         a program that the process needs was killed; the text is one line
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


_KINDS: dict[str, Any] = {
    kind.__name__: kind for kind in (Start, Hold, Crop, Load, Drop, Report, Facts, Trace, Failure)
}


def packed(message: Any) -> tuple[str, Any]:
    """Use plain tuples, since our modules are hidden from the script, and so from pickle."""
    kind = type(message).__name__
    return (kind, tuple(message)) if kind in _KINDS else ("", message)


def unpacked(kind: str, content: Any) -> Any:
    return _KINDS[kind](*content) if kind else content
