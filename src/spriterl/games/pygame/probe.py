"""Works out a script's settings by reading it, and by playing short trials from one seed."""

import math
import random
import re
import statistics
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.pygame import keys, lookup
from spriterl.games.pygame.messages import MOST_FLIPS, Facts, Start
from spriterl.games.pygame.process import Crash, Scoreless
from spriterl.games.pygame.settings import ScriptSettings, grid, sides
from spriterl.games.pygame.source import MENU_KEYS, Source

_DECISIONS = 15  # a second
_TRIAL, _LONG = 20, 150  # decisions
_UNKNOWN = 120  # frames that a score is waited for, if the source never spells its name
_MOST_ACTIONS = 18  # up to which keys are combined
_ACROSS, _DOWN = ("left", "right", "a", "d"), ("up", "down", "w", "s")
_TWINS = {"a": "left", "d": "right", "w": "up", "s": "down"}
_MOVES = (*_ACROSS, *_DOWN)
_NEVER = re.compile(r"escape|f\d+|unknown")
_SCORES = re.compile(r"(?i)(?!hi|best|max|top).*(score|points|coins|kills|gold|money|eaten)")
_ENDS = re.compile(r"over|dead|lost|died|close|active|alive|playing", re.IGNORECASE)


class _Elsewhere(Exception):
    """The script should run in this folder."""


class Moment(NamedTuple):
    seen: tuple[int, float]
    """A checksum of the picture, and the reward."""
    frames: int
    ended: bool
    facts: Facts
    numbers: dict[str, float]


def order(settings: ScriptSettings, seed: int) -> Start:
    """How an episode starts, with a stand-in for each setting that is not known yet."""
    played = [key for key in settings.keys or () if keys.EVERY_PLACE not in keys.action(key)]
    size = sides(settings.size) if settings.size else None
    return Start(
        seed,
        settings.score,
        settings.over,
        settings.fall == "restart",
        settings.start or (),
        tuple(dict.fromkeys(["return", "space", *played, "mouse1"])),
        settings.fps or 60,
        settings.frame_end == "tick",
        size,
    )


class Probe:
    """`settings` gains each choice as it is made, and `notes` a line where the user should know."""

    def __init__(self, settings: ScriptSettings) -> None:
        self.settings, self._given, self._script = settings, settings, settings.script
        self.notes: list[str] = []
        self._safe = math.inf
        """The frames before the earliest hang, each of which costs seconds."""
        self._crash: Crash | None = None

    def run(self) -> None:
        try:
            self._run_in(self._given.folder or ".")
        except _Elsewhere as found:
            self._given = self._given.model_copy(update={"folder": str(found)})
            self._run_in(str(found))

    def _run_in(self, folder: str) -> None:
        given = self.settings = self._given
        self._choose(folder=folder, score=None, over=None)  # since a title may hide those two
        self.notes, self._crash, self._process = [], None, self.settings.process()
        with closing(self._process):
            self._open()
            self._pace()
            if given.start is None:
                self._find_start()
            self._trial([])
            with suppress(SpriterlError):  # the trial hung
                self._read()  # now with what it imports after its title
            self._choose(score=given.score, over=given.over)
            self._check_names()
            if given.over:
                self._check_sense(given.over)
            self._pace()
            self._choose_actions()
            self._watch_play()
        if "input" in self._source.names:
            self.notes.append('input() is answered with "1"')

    def _choose(self, **values: Any) -> None:
        self.settings = self.settings.model_copy(update=values)

    def _open(self) -> None:
        try:
            self._process.start(order(self.settings, 0))
        except Crash as crash:
            self._crashed(crash)
            what = "never draws" if crash.hang else "failed before its first frame"
            raise SpriterlError(f"{self._script.name} {what}: {crash.line()}") from None
        self._size = self._process.ask("facts").size
        self._read()

    def _read(self) -> None:
        self._source = Source({self._script, *map(Path, self._process.ask("files"))})

    def _crashed(self, crash: Crash) -> None:
        """A file that it misses may be in the folder above its own, or in the present one."""
        self._crash = crash
        missed = re.match(r"FileNotFoundError: .*?'(.+?)'", crash.line())
        for folder in () if self._given.folder else ("..", Path.cwd()):
            if missed and (self._script.parent / folder / missed[1]).exists():
                raise _Elsewhere(folder)

    def _trial(
        self, plan: Sequence[str], seed: int = 0, survey: bool = False, **changes: Any
    ) -> list[Moment]:
        """The start and each decision. A crash ends it, and is left for training to report."""
        settings, process = self.settings.model_copy(update=changes), self._process
        moments: list[Moment] = []
        try:
            start = order(settings, seed)
            known = not settings.score or settings.score.split(".")[-1] in self._source.names
            report = process.start(start if known else start._replace(patience=_UNKNOWN))
            for step, action in enumerate([*plan, None]):
                seen = zlib.crc32(report.picture), report.gain
                numbers = process.ask("numbers") if survey and step % 5 == 0 else {}
                moments.append(
                    Moment(seen, report.frames, report.ended, process.ask("facts"), numbers)
                )
                stands = survey and step > _TRIAL and len(set(_seen(moments[-_TRIAL:]))) == 1
                risky = sum(moment.frames for moment in moments) + settings.repeat > self._safe
                if action is None or report.ended or stands or risky:
                    break
                report = process.hold(keys.action(action), settings.repeat)
        except Crash as crash:
            self._crashed(crash)
            if crash.hang:
                self._safe = sum(moment.frames for moment in moments)
        return moments

    def _named(self) -> list[str]:
        """The keys that may play the game, with the moves first."""
        chores = self._source.chores() - {*_MOVES, "space"}
        named = [
            key for key in self._source.keys if not _NEVER.fullmatch(key) and key not in chores
        ]
        first = [key for key in (*_ACROSS[:2], *_DOWN[:2], *_TWINS, "space") if key in named]
        return [keys.spelt([key]) for key in dict.fromkeys(first + sorted(named))]

    def _mashing(self, length: int, seed: int = 0, without: str = "") -> list[str]:
        """Random play."""
        typed = self.settings.keys
        if typed is None:
            typed = tuple(key for key in self._named() if key not in MENU_KEYS)
            typed = typed or (("mouse+mouse1",) if self._source.points else ("space", "left"))
        choices = [held for held in keys.actions(typed, (4, 4), self._size) if without not in held]
        rng, plan = random.Random(seed), list[str]()
        while len(plan) < length:
            plan += [keys.spelt(held) for held in rng.sample(choices, len(choices)) for _ in "12"]
        return plan[:length]

    def _pace(self) -> None:
        """Where frames end, their rate and their size."""
        given, plan = self._given, self._mashing(120)
        self._choose(
            fps=given.fps, frame_end=given.frame_end or "flip", size=given.size, held_for=1
        )
        if not (moments := self._trial(plan)):
            assert self._crash
            raise SpriterlError(f"{self._script.name} failed at its start: {self._crash.line()}")
        if not given.frame_end and moments[-1].facts.extra_flips > 0.3 * moments[-1].facts.flips:
            ticked = self._trial(plan[:2], frame_end="tick")
            if len(ticked) > 2 and ticked[2].facts.flips - ticked[1].facts.flips < MOST_FLIPS:
                self._choose(frame_end="tick")
                moments = self._trial(plan) or moments
        steps = [(a, b) for a, b in pairwise(moments) if not b.ended]
        moving = [b.facts.line for a, b in steps if a.seen != b.seen]  # as no game-over screen is
        line = statistics.mode(moving or [None])
        took = [b.facts.now - a.facts.now for a, b in steps if line in (None, b.facts.line)]
        fps = given.fps or round(1000 / max(statistics.median(took or [1000 / 60]), 1), 2)
        self._size = sides(given.size) if given.size else moments[-1].facts.size
        repeat = given.held_for or min(max(round(fps / _DECISIONS), 1), 1000)
        self._choose(fps=fps or 0.01, held_for=repeat, size="{}x{}".format(*self._size))

    def _has_score(self) -> str | None:
        """The score's name, if it comes with no more than the usual keys."""
        try:
            self._trial([], score=self._given.score)
        except Scoreless:
            return None
        return self._given.score

    def _find_start(self) -> None:
        """A key starts the game if it wakes the other keys, or sets it going in another loop."""
        scored = self._has_score()

        @cache
        def idle(start: tuple[str, ...]) -> list[Moment]:
            return self._trial([""] * _TRIAL, start=start, score=scored)

        @cache
        def answers(start: tuple[str, ...], without: str = "") -> bool:
            played = self._trial(self._mashing(_TRIAL, without=without), start=start, score=scored)
            return _seen(played) != _seen(idle(start))

        def begins(start: tuple[str, ...]) -> bool:
            waiting, key = tuple(tap if keys.pause(tap) else "" for tap in start), start[-1]
            after, before = idle(start), idle(waiting)
            if len(after) < 3:
                return False
            if not any(moment.facts.line == after[1].facts.line for moment in before):
                return _lively(after) or answers(start, key)
            stirs = _lively(after) and not _lively(before) and len(start) == 1
            return not answers(waiting, key) and (stirs or answers(start, key))

        self._choose(start=())
        deaf = False
        with suppress(SpriterlError):  # it ends within seconds
            deaf = not any(self._safe < math.inf or answers((tap,)) for tap in ("", "3s"))
        for start in self._starts(thorough=deaf):
            with suppress(SpriterlError):  # it quit
                if self._safe > _UNKNOWN and begins(start):
                    self._choose(start=start)
                    self.notes.append(f"each episode begins with {', '.join(start)} (game.start)")
                    return

    def _starts(self, thorough: bool) -> Iterator[tuple[str, ...]]:
        usual = [key for key in ("return", "space") if key in self._source.keys] or ["return"]
        yield from ((key,) for key in usual)
        if not thorough:
            return
        others = [k for k in self._source.keys if k not in usual and not _NEVER.fullmatch(k)]
        yield from ((keys.spelt([key]),) for key in others[:12])
        if self._source.clicks:
            places = keys.actions(["mouse+mouse1"], (1, 15), self._size)[1:]
            yield from (
                (keys.spelt(places[n]),) for n in sorted(range(15), key=lambda n: abs(n - 7))
            )
        for key in usual:
            yield from [(key, key), ("3s", key), (key, "3s", key)]

    def _check_names(self) -> None:
        settings, name = self.settings, self._script.name
        if not (settings.score or settings.survival):
            raise SpriterlError(f"say where {name} keeps its score; {self._offer()}")
        try:
            self._trial([])
        except Scoreless as error:
            self._choose(score=None, over=None)
            raise SpriterlError(f"{error}; {self._offer()}") from None

    def _check_sense(self, over: str) -> None:
        """Refuse a flag such as `running`, with which an episode would start as the game ends."""
        plan = self._mashing(_TRIAL)
        flagged, free = self._trial(plan), self._trial(plan, over=None)
        late = flagged and free and flagged[0].facts.now > free[-1].facts.now
        if late and _lively(free) and not _lively(flagged):
            raise SpriterlError(
                f"game.over: {over} is true while {self._script.name} is played, and should turn "
                f"true at its end; use --set {lookup.opposite(over)}"
            )

    def _long_play(self) -> list[Moment]:
        moments: list[Moment] = []
        for seed in range(5):
            if len(moments) < _LONG:
                moments += self._trial(self._mashing(_LONG - len(moments), seed), seed, survey=True)
        return moments

    def _offer(self) -> str:
        values = {
            path: taken
            for path, taken in _values(self._long_play()).items()
            if not isinstance(taken[0], bool) and not path.endswith("K_UNDERSCORE")  # pygame's own
        }
        counters = self._source.counters()

        def rank(path: str) -> tuple[bool, ...]:
            name = path.split(".")[-1]
            return name.lower() != "score", not _SCORES.match(name), name not in counters

        paths = sorted(values, key=lambda path: (rank(path), path.count(".")))
        changed = [path for path in paths if len(set(values[path])) > 1]
        stood = [path for path in paths if path not in changed and not all(rank(path))]
        shown = [f"{p} ({min(values[p]):g} to {max(values[p]):g})" for p in changed[:12]]
        best = next((path for path in paths if not rank(path)[1]), "NAME")
        return (
            f"in a few seconds of play these numbers changed: {', '.join(shown) or 'none'}"
            + (f"; these did not, but may count: {', '.join(stood[:5])}" if stood else "")
            + (f"; it also crashed, with {self._crash.line()}" if self._crash else "")
            + f". Add --set game.score={best}, "
            "or --set game.survival=1 for a point for each second alive"
        )

    def _choose_actions(self) -> None:
        given, source = self._given, self._source
        typed, mouse = given.keys or (), given.mouse
        if given.keys is None:
            idle = self._trial([""] * _TRIAL)
            typed = self._combined(self._useful(idle))
            if mouse is None and source.points:
                extra, mouse = self._mouse(idle, needed=not typed)
                typed += extra
            if not typed and mouse in (None, "0"):
                typed = self._unnamed(idle)
        pointing = any(keys.EVERY_PLACE in keys.action(action) for action in typed)
        if not pointing and mouse not in (None, "0"):
            typed += ("mouse+mouse1" if source.clicks else "mouse",)
        columns, rows = grid(mouse or ("24" if pointing else "0"), self._size)
        self._choose(keys=typed, mouse=f"{columns}x{rows}" if columns else "0")

    def _tried(self, key: str) -> list[Moment]:
        return self._trial([key] * 4 + [""] * (_TRIAL - 4))

    def _useful(self, idle: list[Moment]) -> list[str]:
        """Not keys that quit or pause, nor menu keys that do nothing, nor twins of the arrows."""
        trials, useful = {key: self._tried(key) for key in self._named()[:40]}, []
        for key, moments in trials.items():
            quits = len(moments) < min(4, len(idle)) and bool(moments) and moments[-1].ended
            pauses = _lively(idle) and len(moments) >= len(idle) and not _lively(moments)
            menu = key in MENU_KEYS or (key,) == self.settings.start
            idles = menu and _seen(moments) == _seen(idle)
            twin = _TWINS.get(key) in trials and _seen(moments) == _seen(trials[_TWINS[key]])
            if not twin and (key in (*_MOVES, "space") or not (quits or pauses or idles)):
                useful.append(key)
        return useful

    def _unnamed(self, idle: list[Moment]) -> tuple[str, ...]:
        """For a game that takes any key, or reads its keys from a file."""
        usual, effects = (*self._named(), "space", *_TWINS.values(), *_TWINS), {}
        for key in reversed(usual):
            effects[tuple(_seen(self._tried(key)))] = key
        effects.pop(tuple(_seen(idle)), None)
        if not effects:
            self.notes.append(
                "no key seems to do anything; list them, as in --set game.keys=left,left+space"
            )
        return self._combined(sorted(effects.values(), key=usual.index) or list(usual[:1]))

    def _combined(self, useful: list[str]) -> tuple[str, ...]:
        """Each key alone. If the game reads held keys, then moves with the others and diagonals."""
        across, down = ([key for key in useful if key in way] for way in (_ACROSS, _DOWN))
        others = [key for key in useful if key not in _MOVES]
        actions = list(useful)
        for pairs in (product(across, others), product(across, down), product(down, others)):
            more = list(map(keys.spelt, pairs))
            if self._source.holds and len(actions) + len(more) < _MOST_ACTIONS:
                actions += more
        return tuple(actions)

    def _mouse(self, idle: list[Moment], needed: bool) -> tuple[tuple[str, ...], str | None]:
        """The mouse's actions and grid, from which of its moves and clicks change the game."""
        width, height = self._size

        def tour(columns: Sequence[int], rows: Sequence[int], button: str) -> list[Any]:
            places = [f"mouse@{x * width // 8},{y * height // 8}" for x in columns for y in rows]
            plan = [step for place in places for step in (f"{place}+{button}", place)]
            return _seen(self._trial((plan * _TRIAL)[:_TRIAL]))

        spread = (4, 1, 7)
        clicks = self._source.clicks and tour(spread, spread, "mouse1") != tour(spread, spread, "")
        button = "mouse1" if clicks else ""
        middle = tour([4], [4], button)
        across, down = tour(spread, [4], button) != middle, tour([4], spread, button) != middle
        if clicks and not (across or down) and middle != _seen(idle):
            return ("mouse1",) * ("space" not in self._named()), "0"
        untried = self._source.clicks and self._safe < _TRIAL * self.settings.repeat
        if not (clicks or across or down or needed or untried):
            return (), "0"
        mouse = "24" if across == down else "9x1" if across else "1x9"
        # A click that did nothing here may have missed its target.
        return ("mouse+mouse1" if self._source.clicks else "mouse",), mouse

    def _watch_play(self) -> None:
        """Whether the score falls, whether `over` exists, and whether the game repeats itself."""
        settings = self.settings
        moments = self._long_play()
        flags = {p: v for p, v in _values(moments).items() if isinstance(v[0], bool)}
        ranked = sorted(flags, key=lambda path: (not _ENDS.search(path), path.count(".")))
        if not settings.over:
            turned = [path for path in ranked if _ENDS.search(path) and len(set(flags[path])) > 1]
            for path in turned[:1]:
                flag = f'"not {path}"' if flags[path][0] else path
                self.notes.append(f"if {path} marks the end of a game, add --set game.over={flag}")
        elif not any(moment.facts.has_over for moment in moments):
            if not set(settings.over.removeprefix("not ").split(".")) <= self._source.names:
                raise SpriterlError(
                    f"game.over: {self._script.name} has nothing called {settings.over!r}; "
                    f"its flags are: {', '.join(ranked[:12]) or 'none'}"
                )
            self.notes.append(f"game.over: {settings.over} has not been seen yet")
        if settings.fall is None:
            first = moments[0].facts.score if moments else None
            falls = any(m.seen[1] < 0 and m.facts.score not in (0, first) for m in moments)
            resets = settings.score and not falls and self._source.only_resets(settings.score)
            self._choose(fall="restart" if resets else "penalty")
        plan = self._mashing(_TRIAL)
        if _seen(self._trial(plan)) != _seen(self._trial(plan)):
            self.notes.append(
                "the same seed and keys gave two different games, so its episodes cannot be "
                "replayed; threads, or a set of objects, may be the cause"
            )


def _values(moments: list[Moment]) -> dict[str, list[float]]:
    """Those that each number of the game has taken."""
    values: dict[str, list[float]] = {}
    for moment in moments:
        for path, value in moment.numbers.items():
            values.setdefault(path, []).append(value)
    return values


def _seen(moments: list[Moment]) -> list[tuple[int, float]]:
    return [moment.seen for moment in moments]


def _lively(moments: list[Moment]) -> bool:
    """Whether its second half does more than blink."""
    later = moments[len(moments) // 2 :]
    return len({moment.seen[0] for moment in later}) > 2 or any(m.seen[1] for m in later)
