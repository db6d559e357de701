"""Run as a module, this becomes a browser's process. All copies of a game share it."""

import mmap
import re
from collections.abc import Callable, Iterator
from traceback import FrameSummary
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from spriterl.core.errors import SpriterlError, stack_traceback
from spriterl.core.interfaces import Box
from spriterl.core.lens import Lens, add_thin
from spriterl.games.hosted.frame_host import Failed, FrameHost, Machine, serve
from spriterl.games.hosted.keys import Held
from spriterl.games.hosted.messages import Failure, Hold, Start, Values, hung
from spriterl.games.hosted.process import HostedCrash
from spriterl.games.hosted.referee import Referee
from spriterl.games.hosted.web import key_events
from spriterl.games.hosted.web.browser import Browser, Hung, Tab
from spriterl.games.hosted.web.files import LOCAL
from spriterl.games.hosted.web.messages import Close, Launch, Options, PageFacts, Select, Traffic
from spriterl.games.hosted.web.server import OWN
from spriterl.games.hosted.web.site import Site

_LOADS_IN_A_TAB = 150  # after which a new one takes its place, so that nothing can pile up
_LOADING = 4  # times as long as a frame may a page take over its first
_MOST_REDIRECTS = 10
_SETTINGS = ("score", "lives", "over")
_LONGEST_LINE = 200  # characters of source in a traceback; a minified file is one line


class Page(Machine):
    """The referee sees the values of the user's expressions, under the names of their settings."""

    def __init__(self, host: "BrowserHost") -> None:
        self._host, self._launch, self._site = host, host.launch, host.site
        self._tab: Tab | None = None
        self._loads, self.scope = 0, {}

    def close(self) -> None:
        tab, self._tab, self._loads = self._tab, None, 0
        if tab:
            tab.close()

    def load(self, order: Start) -> None:
        if self._loads == _LOADS_IN_A_TAB:
            self.close()
        self._tab = self._tab or Tab(self._host.browser, self._host.url, self._launch.window)
        self._order, self.fps, self.exited = order, order.fps, False
        self._options: Options = order.options
        self._loads, self._error, self._playing = self._loads + 1, "", False
        self._reading: dict[str, Any] = {}
        self._shrunk: np.ndarray | None = None
        self._full: np.ndarray | None = None
        stride = max(int(Lens(order.size or self._launch.window).scale), 1)
        self._shrinking = {"stride": stride, "extremes": order.shrink != "skip" and stride > 1}
        for setting in _SETTINGS if self._loads == 1 else ():
            self._check(f"game.{setting}", getattr(order, setting))
        self._ask(
            "load",
            url=self._host.url,
            seed=order.seed,
            fps=order.fps,
            size=order.size,
            captions=self._options.captions,
            webgl=self._options.webgl,
            painted=not (self._reads_canvas or self._options.digests),
        )

    def action(self, typed: str) -> Held:
        return key_events.NAMES.action(typed)

    def run(self, hold: Hold, frames: int, playing: bool) -> Iterator[float]:
        """The page plays all the frames at once, and its picture comes with the answer."""
        self._playing, self._goals = playing, hold.expressions
        expressions = {setting: getattr(self._order, setting) for setting in _SETTINGS}
        in_picture = playing and self._reads_canvas
        answer, pixels = self._ask(
            "run",
            held=key_events.fields(Held(hold.keys)) | {"inPicture": in_picture},
            frames=frames,
            expressions=expressions | {"playing": playing, "goals": hold.expressions},
            picture=hold.pictured and self._reads_canvas and self._shrinking,
        )
        self._shrunk, self._full = _array(answer, pixels) if pixels else None, None
        for how, url in answer["blocked"]:
            self._site.note_blocked(how, url)
        for self._reading in answer["readings"]:
            self._fill_scope()
            yield answer["slowest"] / 1000
        self.exited = answer["exited"]
        for error in answer["errors"]:
            if playing:
                raise Failed("crash", self._traceback(**error))
            self._error = self._error or HostedCrash(self._traceback(**error)).line()

    def size(self) -> tuple[int, int]:
        return (self._reads_canvas and self._order.size) or self._launch.window

    def picture(self) -> np.ndarray:
        if self._full is None:
            self._full = self._canvas() if self._reads_canvas else self._screenshot()
        return self._full

    def crop(self, box: Box) -> np.ndarray:
        width, height = self.size()
        inside = Box(box.x, box.y, min(box.width, width - box.x), min(box.height, height - box.y))
        if (
            self._full is not None
            or not self._reads_canvas
            or min(inside[:2]) < 0
            or min(inside[2:]) < 1
        ):
            return box.of(self.picture())
        return self._canvas(box=inside)

    def view(self, lens: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if not self._reads_canvas and self._options.digests:
            return np.array([self._ask("digest")[0]["digest"]], np.int32)
        if not self._reads_canvas:
            return lens(self.picture())
        small = self._canvas(**self._shrinking) if self._shrunk is None else self._shrunk
        if self._shrinking["extremes"]:
            small, top, bottom = np.split(small.copy(), 3)
            add_thin(small, top, bottom)
        return lens(small)

    def values(self) -> Values:
        found = self._ask("values", names=self._site.declared())[0]["values"]
        return {text: float(v) if type(v) is int else v for text, v in found.items()}

    def goal(self, expression: str) -> float | str:
        value = self._reading["goals"][self._goals.index(expression)]
        return f"it {value}" if isinstance(value, str) else float(value)

    def referee(self, order: Start) -> Referee:
        names: Any = {setting: getattr(order, setting) and setting for setting in _SETTINGS}
        return Referee(order._replace(**names))

    def objection(self, referee: Referee, when: str) -> Failure | None:
        order, cause = self._order, f"; the page raised {self._error}" if self._error else ""
        for setting, kind in (("score", "scoreless"), ("lives", "refusal")):
            if isinstance(reason := self._reading.get(setting), str):
                return Failure(kind, f"game.{setting}: {getattr(order, setting)} {reason}{cause}")
        if self._reading.get("over") is True:
            return Failure("refusal", f"game.over, {order.over}, was never false {when}{cause}")
        return None

    def answer(self, question: Any) -> Any:
        if question == "buttons":
            return [tuple(place) for place in self._ask("buttons")[0]["buttons"]]
        facts = self._ask("facts")[0]
        canvas = tuple(facts["canvas"]) if "canvas" in facts else None
        heard = facts["clicks"], facts["points"]
        return PageFacts(canvas, facts["captions"], facts["wantsWebGL"], *heard, self._error)

    @property
    def _reads_canvas(self) -> bool:
        return self._options.picture == "canvas"

    def _fill_scope(self) -> None:
        """A flag that the page's code names may be undefined until it is first set."""
        self.scope.clear()
        for setting in _SETTINGS:
            if isinstance(value := self._reading[setting], int | float):
                self.scope[setting] = value
        if self._reading["over"] == "is undefined" and self._host.spells(self._order.over):
            self.scope["over"] = False

    def _screenshot(self) -> np.ndarray:
        assert self._tab
        if not self._options.digests:
            return self._tab.screenshot()
        self._ask("paint", painted=True)
        picture = self._tab.screenshot()
        self._ask("paint", painted=False)
        return picture

    def _canvas(self, **options: Any) -> np.ndarray:
        answer, pixels = self._ask("picture", **options)
        if "unreadable" in answer:
            raise SpriterlError(
                f"its canvas cannot be read ({answer['unreadable']}); "
                "use --set game.picture=screenshot"
            )
        return _array(answer, pixels)

    def _check(self, setting: str, text: str | None) -> None:
        if text and (mistake := self._ask("compile", text=text)[0].get("mistake")):
            raise SpriterlError(f"{setting} should be a JavaScript expression: {mistake}")

    def _ask(self, call: str, **options: Any) -> tuple[dict[str, Any], memoryview]:
        if not self._tab:
            raise SpriterlError("the game is not running; reset it first")
        seconds = self._launch.patience
        try:
            return self._tab.ask(call, 2 * seconds * (1 if self._playing else _LOADING), **options)
        except Hung:
            self.close()
            raise Failed("crash", stack_traceback([], hung(seconds))) from None

    def _traceback(self, cause: str, stack: str) -> str:
        """Write a JavaScript stack as Python would, so that crashes are told apart as any are."""
        calls = re.findall(r"(?m)^\s*at (?:(.*) \()?(https?://\S+?):(\d+):\d+\)?$", stack)
        frames = [self._frame(*call) for call in reversed(calls) if OWN not in call[1]]
        return stack_traceback(frames, " ".join(cause.split())[:1000])

    def _frame(self, function: str, url: str, number: str) -> FrameSummary:
        snapshot, file, lines = self._launch.snapshot, url.partition("?")[0], []
        if snapshot.root and url.startswith(LOCAL):
            lines = (snapshot.read(urlsplit(url).path) or b"").splitlines()
            file = str(snapshot.path_of(urlsplit(url).path) or file)
        line = b"".join(lines[int(number) - 1 : int(number)]).decode(errors="replace").strip()
        return FrameSummary(file, int(number), function or "<anonymous>", line=line[:_LONGEST_LINE])


def _array(answer: dict[str, Any], pixels: memoryview) -> np.ndarray:
    return np.frombuffer(pixels, np.uint8).reshape(-1, answer["width"], 3)


class BrowserHost:
    def __init__(self, launch: Launch, shared: mmap.mmap) -> None:
        self.launch, self._shared = launch, shared
        self.site = Site(launch.snapshot, launch.download)
        self.browser = Browser(self.site, launch.program)
        self._copies: dict[int, tuple[Page, FrameHost]] = {}
        self.url = ""

    def close(self) -> None:
        self.browser.close()

    def answer(self, request: Any) -> Any:
        match request:
            case Select(copy):
                self.url = self.url or self.browser.run(self._final_url())
                if copy not in self._copies:
                    page = Page(self)
                    self._copies[copy] = page, FrameHost(page, self._shared)
                self._selected = self._copies[copy][1]
            case Close(copy) if copy in self._copies:
                self._copies.pop(copy)[0].close()
            case Close():
                pass
            case "traffic":
                news, self.site.news = self.site.news, []
                return Traffic([*self.site.blocked], self.site.missing, news)
            case _:
                return self._selected.answer(request)
        return True

    def spells(self, expression: str | None) -> bool:
        """Whether the page's code has the last name in it."""
        return all(map(self.site.names, re.findall(r"[\w$]+", expression or "")[-1:]))

    async def _final_url(self) -> str:
        """Follow the page's redirects, since our own page must have the origin that it ends at."""
        url, mark, fragment = self.launch.snapshot.url.partition("#")
        for _ in range(_MOST_REDIRECTS):
            answer = await self.site.answer("GET", url)
            if not answer or answer.status >= 400:
                cause = self.site.missing.get(url, "it has not been kept, and may not be fetched")
                raise SpriterlError(f"it cannot be had: {cause}")
            if "Location" not in answer.headers:
                return url + mark + fragment
            url = answer.headers["Location"]
        raise SpriterlError("it cannot be had: it redirects without end")


if __name__ == "__main__":
    serve(BrowserHost)
