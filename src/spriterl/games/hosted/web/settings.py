"""The settings of a game in a browser. Those that are None are worked out by playing it."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field, field_validator

from spriterl.core.errors import SpriterlError
from spriterl.core.lens import Shrink
from spriterl.games.hosted.expressions import MAX_LENGTH
from spriterl.games.hosted.keys import Held, sides
from spriterl.games.hosted.messages import Start
from spriterl.games.hosted.settings import HostedSettings
from spriterl.games.hosted.web import key_events
from spriterl.games.hosted.web.files import Snapshot, is_url
from spriterl.games.hosted.web.messages import Launch, Options, Picture
from spriterl.games.hosted.web.process import PageConnection

_BROWSERS = (
    *("chromium-headless-shell", "chrome-headless-shell"),  # which are the lightest
    *("chromium", "google-chrome", "google-chrome-stable", "chromium-browser", "chrome"),
)
_PATH = re.compile(r"!?[A-Za-z_$][\w$]*(\??\.[\w$]+|\[\d+\])*")
_OWN = ("picture", "captions", "webgl", "shrink")


class PageSettings(HostedSettings):
    """Its expressions are in JavaScript."""

    unremarkable = (*HostedSettings.unremarkable, *_OWN, "browser", "download", "folder")
    worked_out = (*HostedSettings.worked_out, *_OWN)

    picture: Picture | None = None
    captions: int | None = Field(None, ge=0, le=8)
    """Rows under the canvas, in which the document's own numbers are written."""
    webgl: bool | None = None
    shrink: Shrink | None = None
    window: str = "800x600"
    folder: str = "."
    """What is served of a local game, from the page's own folder."""
    download: bool = True
    """Whether a file that has not been kept yet may be fetched."""
    browser: str | None = None

    @property
    def page(self) -> str:
        """Its URL, or its full path."""
        return self.name.partition(":")[2]

    @property
    def script(self) -> Path | None:
        """Its file, if it is local. An exported bot that misses it asks for --game."""
        return None if is_url(self.page) else Path(self.page)

    @property
    def title(self) -> str:
        return self.page if is_url(self.page) else Path(self.page).name

    def action(self, typed: str) -> Held:
        return key_events.NAMES.action(typed)

    def order(self, seed: int) -> Start:
        picture = self.picture if self.picture and self.size else "screenshot"
        options = Options(picture, self.captions or 0, bool(self.webgl))
        return super().order(seed)._replace(options=options, shrink=self.shrink or "skip")

    def snapshot(self) -> Snapshot:
        return Snapshot(self.page, self.folder)

    def process(self, snapshot: Snapshot) -> PageConnection:
        if not (find_spec("playwright") and find_spec("aiohttp")):
            raise SpriterlError(
                "a page needs Playwright and aiohttp, which the extra `web` installs"
            )
        names = [str(Path(self.browser).expanduser())] if self.browser else _BROWSERS
        program = next(filter(None, map(shutil.which, names)), None)
        if self.browser and not program:
            raise SpriterlError(f"game.browser: there is no program {self.browser}")
        launch = Launch(snapshot, program, sides(self.window), self.download, self.hang_seconds)
        return PageConnection(launch, self.title)

    @staticmethod
    def checked(expression: str) -> str:
        """Its syntax is checked in the browser."""
        if len(expression) > MAX_LENGTH:
            raise ValueError(f"is over the limit of {MAX_LENGTH} characters")
        code = re.sub(r"""(["'`]).*?\1""", "''", expression)
        if re.search(r"(?<![=!<>])=(?![=>])", code):
            raise ValueError("should only read the game; to compare, write ===")
        if re.search(r"^not | (and|or) ", code):
            raise ValueError("should be in JavaScript, which has !, && and || for not, and and or")
        return expression.strip()

    @staticmethod
    def opposite(expression: str) -> str:
        if not _PATH.fullmatch(expression):
            return f"!({expression})"
        return expression[1:] if expression.startswith("!") else f"!{expression}"

    @field_validator("window", mode="before")
    @classmethod
    def _window(cls, typed: Any, info: Any) -> Any:
        return cls._sides(typed, info)
