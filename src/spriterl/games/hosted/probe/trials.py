"""Short plays of a game from one seed, with the settings that are known so far."""

import random
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted import gestures, keys
from spriterl.games.hosted.messages import Hold, Line, Report, Start
from spriterl.games.hosted.probe.source import Source
from spriterl.games.hosted.process import HostedCrash
from spriterl.games.hosted.settings import HostedSettings
from spriterl.system.progress import Bar

_BRIEF_PATIENCE = 120  # frames that a score is waited for, if the source never spells its name
_DECISIONS = 15  # a second
_MOST_REPEAT = 4
_MOST_HANGS = 2  # since each costs seconds


class Retry(Exception):
    """The set-up should begin anew, with these settings."""

    def __init__(self, **settings: Any) -> None:
        self.settings = settings


class Move(NamedTuple):
    """An action that is held for both so many frames and so many seconds."""

    action: str = ""
    frames: int = 1
    seconds: float = 0
    ask: str | None = None
    """The game's process is asked this afterwards."""
    pictured: bool = True
    hasty: bool = False


Plan = tuple[Move, ...]


class Seen(NamedTuple):
    """What came of a move."""

    picture: int
    """This is a checksum."""
    reward: float
    ended: bool
    restarted: bool
    answer: Any


def tapping(*taps: str) -> Plan:
    """Give the moves that these items of game.start stand for."""
    return tuple(Move(*stroke) for tap in taps for stroke in keys.strokes(tap))


def observed(trial: Sequence[Seen]) -> tuple[tuple[int, float], ...]:
    return tuple((seen.picture, seen.reward) for seen in trial)


def lively(trial: Sequence[Seen]) -> bool:
    """Whether the game does more than blink."""
    return len({seen.picture for seen in trial}) > 2 or any(seen.reward for seen in trial)


class Trials(ABC):
    """`settings` gains each choice as it is made, and `notes` and `advice` what to tell the user.

    A trial starts from a fork or a saved state where there can be one, and is replayed elsewhere.
    Each kind of game has a subclass, which does the steps that differ between kinds.
    """

    source: Source
    """It is known after `open`."""

    def __init__(self, given: HostedSettings, snapshot: Any, bar: Bar) -> None:
        self.given = self.settings = given
        self.notes: list[str] = []
        self.advice: list[str] = []
        self.crash: HostedCrash | None = None
        self.seed = self.frames = self.starts = self._hangs = self._stages = 0
        self.exploring = True
        """Until this is cleared, a trial begins at the game's first frame, and is not judged."""
        self._bar = bar
        self._order: Start | None = None
        self._states: list[Plan] = []
        """How the game's process and each of its forks got where they stand."""
        self._known: dict[tuple[Plan, Plan], list[Seen]] = {}
        self._process = self.settings.process(snapshot)

    @abstractmethod
    def find_start(self) -> None:
        """Choose game.start, or check the one that is given."""

    @abstractmethod
    def find_pace(self) -> None:
        """Choose game.fps, game.repeat and game.size."""

    def buttons(self, state: Plan) -> list[tuple[int, int]]:
        """List the places that may be worth a click there, the likeliest first."""
        return []

    def excuse(self) -> str:
        """Give what may explain why the game cannot be played, as the end of a sentence."""
        return ""

    def finish(self) -> None:
        """Add any notes that the trials as a whole have led to."""

    def close(self) -> None:
        self._process.close()

    def choose(self, **values: Any) -> None:
        self.settings = self.settings.model_copy(update=values)

    def announce(self, stage: str) -> None:
        self._bar.label, self._stages = stage, self._stages + 1

    def open(self) -> None:
        """Run the game to its first frame, and see what its source says."""
        self._order = self._new_order()
        try:
            self._restart()
        except HostedCrash as crash:
            self._crashed(crash)
            what = "never draws" if crash.hang else "failed before its first frame"
            raise SpriterlError(f"{self.settings.title} {what}: {crash.line()}") from None
        self._read_source()

    def _read_source(self) -> None:
        """Look at it again in a new state of the game, which may have loaded more."""

    def play(self, plan: Sequence[Move], after: Plan = ()) -> list[Seen]:
        """Play the moves `after`, and say what came of those of `plan`, until the episode ends.

        A crash ends the trial too, and is left for training to report.
        """
        if (order := self._new_order()) != self._order:
            self._order, self._states, self._known = order, [], {}
        key = after, tuple(plan)
        if key not in self._known:
            trial = self._known[key] = list[Seen]()
            try:
                if self._hangs < _MOST_HANGS:
                    self._go_to(after)
                    self._play_on(key[1], trial)
            except HostedCrash as crash:
                self._crashed(crash)
        return self._known[key]

    def replay(self, plan: Sequence[Move]) -> list[Seen]:
        """Play from a new start of the game, though the trial may be known."""
        self._order = None
        return self.play(plan)

    def ask(self, question: Any, after: Plan = ()) -> Any:
        """Return the answer as things stand after those moves, or None if they crash."""
        trial = self.play([Move(frames=0, ask=question)], after)
        return trial[0].answer if trial else None

    def lines_run(self, action: str, after: Plan) -> set[Line]:
        """Collect the game's lines that run as the action is pressed and released."""
        if not self.source.is_traced:
            return set()
        trial = self.play([Move(action, 2, ask="trace"), Move("", 2, ask="trace")], after)
        return {line for seen in trial for line in seen.answer.seen}

    @property
    def repeat(self) -> int:
        """A trial's decisions have no more frames than this, so that a fast game costs no more."""
        return min(self.settings.repeat, _MOST_REPEAT)

    def choose_pace(self, fps: float, size: tuple[int, int]) -> None:
        """Take these for the settings that are not given."""
        given, fps = self.given, self.given.fps or fps
        repeat = given.held_for or min(max(round(fps / _DECISIONS), 1), 1000)
        self.choose(fps=fps, held_for=repeat, size=given.size or "{}x{}".format(*size))

    def decisions(self, actions: Sequence[str]) -> Plan:
        return tuple(Move(action, self.repeat) for action in actions)

    def random_play(self, actions: Sequence[str], seconds: float) -> Plan:
        """Hold random actions, or none, for two decisions each."""
        rng, choices, plan = random.Random(0), ["", *actions], list[str]()
        length = max(round(seconds * (self.settings.fps or 60) / self.settings.repeat), 2)
        while len(plan) < length:
            plan += [action for action in rng.sample(choices, len(choices)) for _ in "12"]
        return self.decisions(plan[:length])

    def _new_order(self) -> Start:
        order = self.settings.order(self.seed)
        if self.exploring:
            return order._replace(taps=(), guesses=self.settings.first_guesses, exploring=True)
        if not self.source.spells(order.score):
            return order._replace(patience=_BRIEF_PATIENCE)
        return order

    def _restart(self) -> None:
        assert self._order
        self._states, self.starts = [], self.starts + 1
        self._process.start(self._order)
        self._states = [()]

    def _go_to(self, state: Plan) -> None:
        while self._states and self._states[-1] != state[: len(self._states[-1])]:
            self._leave_state()
        if not self._states:
            self._restart()
        if rest := state[len(self._states[-1]) :]:
            self._enter_state(state)
            for move in rest:
                self._hold(move, pictured=False)
            self._read_source()

    def _play_on(self, plan: Plan, trial: list[Seen]) -> None:
        self._enter_state(self._states[-1] + plan)
        for move in plan:
            report = self._hold(move, move.pictured)
            answer = self._process.ask(move.ask) if move.ask else None
            picture = zlib.crc32(report.picture)
            trial.append(Seen(picture, report.gain, report.ended, report.restarted, answer))
            if report.ended:
                break

    def _enter_state(self, state: Plan) -> None:
        """Be about to reach it, and keep the present one if a fork can."""
        if not self._process.fork():
            self._states.pop()
        self._states.append(state)

    def _leave_state(self) -> None:
        self._states.pop()
        if self._states:
            self._process.back()

    def _hold(self, move: Move, pictured: bool) -> Report:
        held, traced = tuple(self.settings.action(move.action)), pictured and move.ask == "trace"
        hold = Hold(held, move.frames, move.seconds, pictured, traced, move.hasty)
        report = gestures.performed(hold, self._process.hold)
        self.frames += report.frames
        self._bar.update(self._stages - 1, self.frames)
        return report

    def _crashed(self, crash: HostedCrash) -> None:
        self.crash, self._hangs = crash, self._hangs + crash.hang
        if self._process.forks:
            self._leave_state()
        else:
            self._states = []
