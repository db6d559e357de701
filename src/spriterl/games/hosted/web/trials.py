"""The steps of the set-up that are a page's own."""

from string import ascii_lowercase, digits

from spriterl.core.errors import SpriterlError
from spriterl.core.views import MAX_SIDE
from spriterl.games.fingerprints import listing
from spriterl.games.hosted.keys import sides
from spriterl.games.hosted.layouts import UNUSED_KEY, layout_mates, with_opposites
from spriterl.games.hosted.messages import Start
from spriterl.games.hosted.probe import places
from spriterl.games.hosted.probe.screening import acting
from spriterl.games.hosted.probe.source import Source
from spriterl.games.hosted.probe.start_by_pictures import find_start
from spriterl.games.hosted.probe.thin import has_thin_things
from spriterl.games.hosted.probe.trials import Plan, Trials, tapping
from spriterl.games.hosted.web.files import LOCAL, Snapshot
from spriterl.games.hosted.web.messages import CAPTION_HEIGHT, PageFacts
from spriterl.games.hosted.web.process import PageConnection
from spriterl.games.hosted.web.settings import PageSettings
from spriterl.system.progress import Bar

_USUAL_KEYS = ("left", "right", "space", "up", "down")
_OTHER_KEYS = (*"adwsjlikzxcvqefh", "left shift", "left ctrl", "return")
"""P, M, N and R are not among them, since they mostly pause, mute and restart."""
_FPS = 60
_MOST_CAPTIONS, _MOST_PLACES = 3, 36


class _PageSource(Source):
    """The code is not read, since an engine names every key. The keys are found by trying them."""

    unrepeatable = "a worker, a video, or the order in which its files load may be the cause"
    keys_to_try = (*_USUAL_KEYS, *_OTHER_KEYS)
    menu_keys = (*"12", *ascii_lowercase, *digits[3:], "up")


class PageTrials(Trials):
    given: PageSettings
    settings: PageSettings
    _process: PageConnection

    def __init__(self, given: PageSettings, snapshot: Snapshot, bar: Bar) -> None:
        snapshot.forget_if_own()
        super().__init__(given, snapshot, bar)
        self.source, self._kept, self._process.warns = _PageSource(), snapshot.kept, False

    def open(self) -> None:
        """WebGL is slow without a GPU, so an engine that can do without it is not given it."""
        super().open()
        facts = self._page(tapping("2s"))
        if self.given.webgl is None:
            self.choose(webgl=not (facts.wants_webgl and facts.canvas and not facts.error))
            if not self.settings.webgl:
                self.notes.append("the page draws without WebGL, which is quicker (game.webgl)")
        self._note_listeners(self._page(tapping("2s")))

    def find_start(self) -> None:
        find_start(self)
        self._facts = self._page(tapping(*self.settings.start or (), "0.5s"))
        self._note_listeners(self._facts)
        self._choose_picture()

    def find_pace(self) -> None:
        self.choose_pace(_FPS, self._size)
        if self.given.keys is None:
            self._find_keys()

    def buttons(self, state: Plan) -> list[tuple[int, int]]:
        found = self.ask("buttons", state) or []
        if self._page(state).clicks and (picture := self.ask("picture", state)) is not None:
            height, width = picture.shape[:2]
            found = found + places.in_reading_order(places.shapes(picture))
            found += places.down_the_middle(width, height)
        return list(dict.fromkeys(found))[:_MOST_PLACES]

    def excuse(self) -> str:
        error = self._page(tapping("2s")).error
        causes = [f"it raised {error}"] if error else []
        return "".join(f"; {cause}" for cause in (*causes, *self._traffic()))

    def finish(self) -> None:
        if self.given.shrink is None:
            # Beside a screenshot, keeping what is thin costs little.
            thin = self.settings.picture == "screenshot" or has_thin_things(self)
            self.choose(shrink="keep-thin" if thin else "skip")
        if self._facts.error:
            self.notes.append(f"before play, the page raised {self._facts.error}")
        self.notes += self._traffic()

    def _new_order(self) -> Start:
        """The menus are seen as the whole window, since they may be outside the canvas."""
        order = super()._new_order()
        picture = "screenshot" if self.exploring else order.options.picture
        return order._replace(options=order.options._replace(picture=picture, digests=True))

    def _page(self, state: Plan) -> PageFacts:
        if not (facts := self.ask("page", state) or self.ask("page")):
            cause = self.crash.line() if self.crash else "it hung"
            raise SpriterlError(f"{self.settings.title} never draws: {cause}")
        return facts

    def _note_listeners(self, facts: PageFacts) -> None:
        self.source.clicks, self.source.points = facts.clicks, facts.points

    def _choose_picture(self) -> None:
        given, facts = self.given, self._facts
        picture = given.picture or ("canvas" if facts.canvas else "screenshot")
        captions, self._size = given.captions or 0, sides(given.window)
        if picture == "screenshot":
            if given.size and sides(given.size) != self._size:
                raise SpriterlError("game.size: a screenshot has the size of game.window")
            self.notes.append("it is seen through screenshots, which is slow (game.picture)")
        elif facts.canvas:
            if given.captions is None and given.score and not given.counted:
                captions = min(facts.captions, _MOST_CAPTIONS)
            room = MAX_SIDE - captions * CAPTION_HEIGHT
            width, height = (
                round(side / max(max(facts.canvas) / room, 1)) for side in facts.canvas
            )
            self._size = width, height + captions * CAPTION_HEIGHT
        self.choose(picture=picture, captions=captions)
        self.choose_pace(_FPS, self._size)

    def _find_keys(self) -> None:
        """Where any key acts, as in a game that does not repeat, only the usual ones are kept."""
        found = [] if any(acting(self, (), [UNUSED_KEY])) else list(acting(self, (), _OTHER_KEYS))
        kept = {*_USUAL_KEYS, *found, *layout_mates(with_opposites(found))}
        self.source.keys_to_try = tuple(key for key in self.source.keys_to_try if key in kept)

    def _traffic(self) -> list[str]:
        blocked, missing, _ = self._process.ask("traffic")
        lines = []
        if blocked:
            lines.append(
                f"blocked: {listing(blocked)}; the whole list is in {self._kept / 'blocked.txt'}"
            )
        if missing:
            names = [url.removeprefix(LOCAL).partition("?")[0] for url in missing]
            above = any(url.startswith(LOCAL) for url in missing)
            lines.append(
                f"missing: {listing(names)} ({next(iter(missing.values()))})"
                + ("; to serve the folder above too, use --set game.folder=.." if above else "")
            )
        return lines
