"""What passes between a browser's process and its parent, beside the shared messages."""

from typing import Literal, NamedTuple

from spriterl.games.hosted.web.files import Snapshot

Picture = Literal["canvas", "screenshot"]
CAPTION_HEIGHT = 24  # pixels, as in page/camera.js


class Launch(NamedTuple):
    snapshot: Snapshot
    program: str | None
    """None stands for the browser that Playwright has installed."""
    window: tuple[int, int]
    download: bool
    patience: float


class Options(NamedTuple):
    """The `options` of a page's `Start`."""

    picture: Picture
    captions: int
    webgl: bool
    digests: bool = False
    """Whether a checksum of the document stands in for each screenshot, as is enough for trials."""


class Select(NamedTuple):
    """The requests that follow are for this copy of the game."""

    copy: int


class Close(NamedTuple):
    copy: int


class PageFacts(NamedTuple):
    """The answer to "page"."""

    canvas: tuple[int, int] | None
    """The size of the largest canvas that shows, if it can be read."""
    captions: int
    """The rows that the document's numbers would take."""
    wants_webgl: bool
    clicks: bool
    points: bool
    error: str
    """The first that the page raised before play."""


class Traffic(NamedTuple):
    """The answer to "traffic"."""

    blocked: list[str]
    missing: dict[str, str]
    """These files could not be had, each for a reason."""
    news: list[str]
    """These have been blocked for the first time since the last such answer."""
