"""A scout does a search's playing: it returns to the end of a way, and plays a plan from there."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PIL import Image

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Game, Insight, Inspection
from spriterl.core.state import copied
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.rollout import Step, crash_of
from spriterl.run.search.goal import Values, evaluated
from spriterl.run.search.snapshots import Snapshots
from spriterl.run.search.ways import Actions, Way
from spriterl.run.tape import Randomness, TapedGame
from spriterl.run.training.builder import RunBuilder

THUMBNAIL = 32  # pixels on each side
_SAVE_AFTER, _SAVE_EVERY = 12, 40  # decisions of replay: a save costs about ten
_VARIABLES_PER_STEP = 200  # reading so many costs about as much as a step
_SLOW_SECONDS = 0.5  # in frames of over a tenth of that, after which an outing may be cut short

Changes = dict[str, float | bool | str | None]
"""Variables with their new values. None is for one that has gone."""


class Turns(NamedTuple):
    """These let a plan turn where the player bumps into something, and not go on pushing."""

    position: tuple[str, ...]
    """These variables change when the player moves."""
    skips: Mapping[int, int]
    """After an action of the plan that moved nothing, it goes on from this one."""
    decisions: int
    """It stops after so many."""


class Job(NamedTuple):
    way: Way
    plan: Actions
    patience: float | None = None
    """This is as in an `Inspection`."""
    hurried: bool = False
    """Whether to leave off where frames are very slow."""
    pictured: bool = False
    """Whether the full picture at the way's end is wanted."""
    detailed: bool = True
    """Whether variables and thumbnails are wanted at every step, and not only at the ends."""
    turns: Turns | None = None


class Observation(NamedTuple):
    step: Step
    insight: Insight
    changes: Changes | None
    """They are since the last reading, and all count at an outing's start. None is no reading."""
    thumbnail: np.ndarray | None


@dataclass
class Outing:
    """What came of a job."""

    way: Way
    """This has every action that was taken, with one that the game did not survive."""
    seen: list[Observation] = field(default_factory=list)
    """The first is from before the plan. There are none if the game ended on the way there."""
    frames: int = 0
    """All that were played, with those of the return."""
    crash: str | None = None
    last_lines: Mapping[str, frozenset[int]] = field(default_factory=dict)
    """These ran in the step that crashed."""
    refusal: str | None = None
    """This says why the game could not be played on, where that was no crash."""
    slow: bool = False
    """Whether it was cut short, since its frames took so long."""
    picture: np.ndarray | None = None


class _Hosted:
    """This is one set-up's game."""

    def __init__(self, config: Config) -> None:
        self.game: Game = assembly.build_game(config, "search")
        self.built = copied(self.game.state())
        self.taped = TapedGame(self.game)
        self.evaluates = False
        self.opening = Insight()
        self.variables = 0


class Scout:
    """It keeps `memory` bytes of saved states."""

    def __init__(self, setups: Mapping[str, Config], inspection: Inspection, memory: int) -> None:
        self._setups, self._inspection = setups, inspection
        self._games: dict[str, _Hosted] = {}
        self._snapshots, self._randomness = Snapshots(memory), Randomness()
        self._lines: dict[str, set[int]] = {}

    def play(self, job: Job) -> Outing:
        if job.way.setup not in self._games:
            self._games[job.way.setup] = _Hosted(self._setups[job.way.setup])
        hosted, outing = self._games[job.way.setup], Outing(job.way.cut(0))
        hosted.evaluates = hosted.game.inspect(self._inspection._replace(patience=job.patience))
        with self._randomness.own(), warnings.catch_warnings(action="ignore"):
            try:
                if not (step := self._return(hosted, job.way, outing)).over:
                    self._play_on(hosted, job, step, outing)
            except SpriterlError as error:
                outing.refusal = str(error)
            except Exception as error:
                if not (crash := crash_of(hosted.game, error)):
                    raise
                outing.crash, outing.last_lines = crash.text, dict(hosted.game.insight().lines)
        return outing

    def _return(self, hosted: _Hosted, way: Way, outing: Outing) -> Step:
        game = hosted.game
        if not (step := self._snapshots.load(way)):
            game.restore(way.tape(hosted.built).start)
            step = Step(hosted.taped.reset())
            hosted.opening = game.insight()
            if self._snapshots.save(game, way.cut(0), step):
                self._snapshots.load(way.cut(0))  # a hang now costs a copy, and not the original
        outing.way, saved = way.cut(step.decisions), step.decisions
        for action in way.actions[step.decisions :]:
            if (step := self._step(game, step, action, outing)).over:
                break
            wait = _SAVE_AFTER if step.decisions == len(way.actions) else _SAVE_EVERY
            if step.decisions - saved >= wait:
                self._snapshots.save(game, outing.way, step)
                saved = step.decisions
        return step

    def _step(self, game: Game, step: Step, action: int, outing: Outing) -> Step:
        game.view(game.own_view)  # as in a tape's replay, since drawing may change the game
        outing.way.actions.append(action)
        after = step.after(action, game.step(action))
        outing.frames += after.frames - step.frames
        return after

    def _play_on(self, hosted: _Hosted, job: Job, step: Step, outing: Outing) -> None:
        game, slow = hosted.game, 0.0
        known: Changes = {}
        if job.pictured:
            outing.picture = game.full_picture().copy()
        opening = {} if step.decisions else dict(hosted.opening.lines)
        outing.seen.append(self._observe(hosted, step, Insight(opening, {}), known, read=True))
        turns, index = job.turns or Turns((), {}, len(job.plan)), 0
        for number in range(1, turns.decisions + 1):
            step = self._step(game, step, job.plan[index], outing)
            lines, values, slowest, stood = game.insight()
            due = job.detailed and number % (1 + hosted.variables // _VARIABLES_PER_STEP) == 0
            read = self._has_new(lines) or due or step.over or number == turns.decisions
            insight = Insight(dict(lines), dict(values), slowest, stood)
            outing.seen.append(self._observe(hosted, step, insight, known, read))
            slow += slowest if slowest and slowest > _SLOW_SECONDS / 10 else 0
            changes = outing.seen[-1].changes
            bumped = changes is not None and changes.keys().isdisjoint(turns.position)
            index = turns.skips.get(index, index + 1) if bumped else index + 1
            outing.slow = job.hurried and slow > _SLOW_SECONDS
            if step.over or outing.slow or index >= len(job.plan):
                break

    def _has_new(self, lines: Mapping[str, frozenset[int]]) -> bool:
        new = [file for file in lines if not lines[file] <= self._lines.setdefault(file, set())]
        for file in new:
            self._lines[file] |= lines[file]
        return bool(new)

    def _observe(
        self, hosted: _Hosted, step: Step, insight: Insight, known: Changes, read: bool
    ) -> Observation:
        """`known` holds the variables of the last reading, and is brought up to date."""
        game = hosted.game
        if self._inspection.expressions and not hosted.evaluates:
            insight = insight._replace(values=self._values(game, step))
        if not read:
            return Observation(step, insight, None, None)
        now = game.variables()
        changes: Changes = {name: value for name, value in now.items() if known.get(name) != value}
        changes |= dict.fromkeys(known.keys() - now.keys())
        known.clear()
        known.update(now)
        hosted.variables = len(now)
        small = Image.fromarray(game.view("rgb")).resize((THUMBNAIL,) * 2, Image.Resampling.BOX)
        return Observation(step, insight, changes, np.asarray(small))

    def _values(self, game: Game, step: Step) -> Values:
        variables = {"score": step.score, "frames": float(step.frames), **game.variables()}
        return evaluated(self._inspection.expressions, variables)

    def close(self) -> None:
        while self._games:
            self._games.popitem()[1].game.close()


def scout_in_worker(setups: Mapping[str, Config], inspection: Inspection, memory: int) -> Scout:
    RunBuilder(next(iter(setups.values()))).arrive()
    return Scout(setups, inspection, memory)
