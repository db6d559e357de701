"""The searching half of a playtest: it plays the budget, and gathers what the report is made of."""

import math
from collections.abc import Callable, Sequence

from spriterl.analysis.playtest.budget import Budget
from spriterl.analysis.playtest.crashes import Crashes
from spriterl.analysis.playtest.dead_ends import DeadEnds
from spriterl.analysis.playtest.earlier import Earlier, EarlierEpisode, EarlierFinding
from spriterl.analysis.playtest.reach import GoalWatch, Trails
from spriterl.analysis.playtest.setups import LAUNCH, Setups
from spriterl.analysis.playtest.slow_frames import SlowFrames
from spriterl.analysis.playtest.suspects import Suspect
from spriterl.core.seeding import stream
from spriterl.run.search.cells import Cells, Visit
from spriterl.run.search.goal import Goal
from spriterl.run.search.plans import Planner
from spriterl.run.search.play_screen import PlayScreen
from spriterl.run.search.scout import Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.search import Search
from spriterl.run.search.ways import PLAY, Way, actions_of
from spriterl.system.progress import Bar, counted

_TURN = 600  # decisions of the main search, after which the others have a turn
_TRIALS = 0.35  # of its decisions may go to trials of dead ends that acquit
_MENUS = (0.08, 0.3)  # as many go to the menus: of a game that starts in play, and of another
_STALER = 2  # menus get a whole turn once play has gone so many times longer with nothing new
_RECHECK_AT = 0.5  # of the budget: by then the search knows enough to judge earlier dead ends
_LEAST_PATIENCE, _PATIENCE = 0.25, 4  # seconds, and times the slowest frame, once a hang is known


class Exploration:
    def __init__(
        self, setups: Setups, scouts: Scouts, budget: Budget, goal: Goal | None, seed: int
    ) -> None:
        self.setups, self.scouts, self.budget, self._goal = setups, scouts, budget, goal
        game = setups.game()
        self.crashes, self.slow_frames = Crashes(setups.playing), SlowFrames(game.frame_rate)
        self.dead_ends, self.trails = DeadEnds(goal, game), Trails(seed, goal)
        self.watch = GoalWatch(goal) if goal else None
        self.refusals: dict[str, str] = {}
        """By set-up: why the game could not be played on."""
        self._play_screen = PlayScreen()
        self.searches = {
            setup: self._search(setup, seed) for setup in (PLAY, LAUNCH) if setup in setups.configs
        }
        self.main = self.searches[PLAY]
        self.still_dead: dict[str, Suspect] = {}
        """These earlier dead ends are still there, by their earlier identity."""
        self.frames = 0
        """This counts those of the search alone."""
        self._trial_decisions = 0
        self._bar: Bar | None = None

    def _search(self, setup: str, seed: int) -> Search:
        names, playing = self.setups.game().action_names, self.setups.playing
        rng, origin = stream(seed, f"search/{setup}"), Way(setup, seed, actions_of())
        planner = Planner(names, playing, rng, menus=setup == LAUNCH)
        cells = Cells(len(names), playing, self._play_screen if setup == LAUNCH else None)
        return Search(self.scouts, origin, cells, planner, rng, self._aim, self._hear)

    def _aim(self, visit: Visit) -> float:
        """The score decides only where the goal is equally near."""
        score = visit.seen.step.score
        if self._goal and visit.seen.insight.values:
            return self._goal.nearness(visit.seen.insight.values) + score * 1e-4
        return -math.inf if self._goal else score

    def _hear(self, outing: Outing, visits: list[Visit]) -> None:
        self.crashes.hear(outing)
        if outing.refusal:
            self.refusals.setdefault(outing.way.setup, outing.refusal)
        if outing.way.setup == PLAY:
            self._play_screen.hear(outing)
            self.slow_frames.hear(outing)
            self.dead_ends.hear(visits)
            self.trails.hear(visits)
            if self.watch:
                self.watch.hear(outing, self.scouts.frames)
        if self.crashes.has_hang:  # a known hang should not cost its full time again
            patience = max(_LEAST_PATIENCE, _PATIENCE * self.slow_frames.slowest)
            for search in self.searches.values():
                search.patience = patience
        if self._bar:
            self._bar.label = self._progress()
            self._bar.update(min(self.budget.spent(self.scouts), 1), self.scouts.frames)

    def _progress(self) -> str:
        words = [counted(len(self.main.archive.places.cells), "place")]
        if lines := sum(map(len, self.main.archive.lines.values())):
            words.append(counted(lines, "line"))
        words.append(counted(len(self.crashes) + len(self.dead_ends.suspects), "suspect"))
        return ", ".join([*words, "goal reached"] if self.watch and self.watch.way else words)

    def _goes_on(self) -> bool:
        return self.budget.spent(self.scouts) < 1

    def run(self, earlier: Earlier, given: Sequence[Way], bar: Bar) -> None:
        """`given` are ways to explore from, such as a bot's."""
        self._bar = bar
        for search in self.searches.values():
            search.open(self._goes_on)
            if self.watch and search is self.main:
                self.watch.refuse_if_misspelt(self.main.archive.lines)
        for way in [*map(self._way, earlier.episodes), *given]:
            self.searches[way.setup].follow(way.cut(0), way.actions)
        dead = [finding for finding in earlier.findings if finding.kind == "dead_end"]
        while self._goes_on():
            self._take_turns()
            if self.budget.spent(self.scouts) >= _RECHECK_AT:
                while dead:
                    self._recheck(dead.pop())
        while dead:
            self._recheck(dead.pop())
        self._bar, self.frames = None, self.scouts.frames

    def _way(self, episode: EarlierEpisode) -> Way:
        setup = episode.setup if episode.setup in self.searches else PLAY
        return episode.way(setup, self.setups.game().action_names)

    def _take_turns(self) -> None:
        main = self.main
        main.explore(self._until(main, main.decisions + _TURN))
        if launch := self.searches.get(LAUNCH):
            has_menu = bool(self.setups.configs[PLAY].sections["game"].start)
            is_fresher = has_menu and main.quiet > _STALER * launch.quiet + _TURN
            last = launch.decisions + _TURN if is_fresher else _MENUS[has_menu] * main.decisions
            launch.explore(self._until(launch, last))
        before = main.decisions
        if self._trial_decisions < _TRIALS * before:
            known = len(self.dead_ends.suspects)
            self.dead_ends.try_next(main, self._goes_on)
            if len(self.dead_ends.suspects) == known:  # only those in vain count
                self._trial_decisions += main.decisions - before

    def _until(self, search: Search, decisions: float) -> Callable[[], bool]:
        return lambda: search.decisions < decisions and self._goes_on()

    def _recheck(self, finding: EarlierFinding) -> None:
        """An earlier dead end gets its whole trial, even past the budget."""
        way = self._way(finding.episode)
        if not (visits := self.main.look(way)) or visits[-1].seen.step.over:
            return
        if suspect := self.dead_ends.try_again(self.main, visits[-1], self._is_not_stopped):
            self.still_dead[finding.identity] = suspect

    def _is_not_stopped(self) -> bool:
        return not self.budget.stop.signal_number

    def lines(self) -> dict[str, set[int]]:
        """Give those that have run under any set-up, by file."""
        lines: dict[str, set[int]] = {}
        for search in self.searches.values():
            for file, numbers in search.archive.lines.items():
                lines.setdefault(file, set()).update(numbers)
        return lines

    def suspects(self) -> list[Suspect]:
        return [*self.crashes.suspects(), *self.dead_ends.suspects, *self.slow_frames.suspects()]
