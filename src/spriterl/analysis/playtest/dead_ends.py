"""Dead ends: states from which no play reaches the goal or ends the game.

Nothing can prove that, so a state is searched from until nothing new has come for long, and is then
played on for minutes. Any end, death or way out acquits it. So does a screen of the game's own.
"""

import linecache
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

from spriterl.analysis.playtest.leads import Lead, Locks, Traps
from spriterl.analysis.playtest.suspects import MOST_OF_A_KIND, Suspect
from spriterl.core.interfaces import Game
from spriterl.run.search.cells import FALLEN, Context, Position, Visit
from spriterl.run.search.endings import flattened
from spriterl.run.search.goal import Goal
from spriterl.run.search.scout import Outing
from spriterl.run.search.search import Search
from spriterl.run.search.ways import Way, actions_of
from spriterl.system.progress import counted

QUIET, WAIT_SECONDS = 1000, 120  # decisions with nothing new, and then seconds of play
_LONGEST = 4  # times the quiet decisions: a trial that still finds something new is given up
_NARROW, _FEWEST, _MOST = 0.25, 8, 60  # a trap has under that share of all places, within these
_CORE = 0.7  # of the play in a trap is in its core
_LEAD_IN = 3  # decisions before a state is entered, in which a screen may be drawn
_AFTER_KEY = 12  # decisions of play after each key is tried on its own
_LINGER = 8  # decisions that an episode goes on for in its dead end
_WAITS = re.compile(r"(?i)paus|menu|title|inventory|continue|again|restart")
_DRAWS = re.compile(r"(?i)blit|draw|render|text|font|message|fill\(")


@dataclass
class _Trial:
    """This is what has been seen after one state."""

    is_trap: bool
    """Whether it is tried as a trap, which has few places. Otherwise it may have many."""
    places: Counter[Hashable] = field(default_factory=Counter)
    positions: set[Position] = field(default_factory=set)
    acquitted: bool = False
    decisions: int = 0


class DeadEnds:
    def __init__(self, goal: Goal | None, game: Game) -> None:
        self._goal, self._wait = goal, round(WAIT_SECONDS * game.frame_rate / game.repeat)
        self._actions = game.actions
        self._traps, self._locks = Traps(), Locks()
        self._places: set[Hashable] = set()
        self._regions: dict[str, set[Hashable]] = {}
        """These are the places of each suspect, by its identity."""
        self._has_end, self._heard = goal is not None, 0
        self._won_after: int | None = None
        """The search took so many decisions to its first win."""
        self._turn = 0
        self.suspects: list[Suspect] = []

    def hear(self, visits: Sequence[Visit]) -> None:
        ends = [self._is_end(visit) for visit in visits]
        if len(self._places) < _MOST / _NARROW:
            self._places.update(visit.place for visit in visits)
        self._has_end |= any(ends)
        self._heard += len(visits)
        if self._won_after is None and any(map(self._is_win, visits)):
            self._won_after = self._heard
        self._traps.hear(visits, ends, self._wide)
        self._locks.hear(visits, ends)

    def _is_win(self, visit: Visit) -> bool:
        return self._goal.holds(visit.seen.insight.values) if self._goal else visit.ending == "won"

    def _is_end(self, visit: Visit) -> bool:
        return bool(visit.ending or visit.died or self._is_win(visit))

    @property
    def _wide(self) -> int:
        return min(max(round(_NARROW * len(self._places)), _FEWEST), _MOST)

    def try_next(self, search: Search, goes_on: Callable[[], bool]) -> None:
        """Try the likeliest trap or, by turns once the game has been won, the likeliest context."""
        if len(self.suspects) >= MOST_OF_A_KIND:
            return
        self._turn += 1
        has_place = bool(search.cells.variables.axes) or self._goal
        known = set().union(*self._regions.values())
        trap = self._traps.lead(known, not self._has_end) if has_place else None
        may_lock = self._won_after is not None and not (trap and self._turn % 3)
        if lock := self._locks.lead() if may_lock else None:
            self._locks.clear(lock.context)
            self._try(search, lock, goes_on)
        elif trap:
            self._traps.clear(trap.context, trap.place)
            self._try(search, trap, goes_on)

    def try_again(
        self, search: Search, visit: Visit, goes_on: Callable[[], bool]
    ) -> Suspect | None:
        """Try the state at which an earlier report had a dead end, as either kind."""
        trap = self._try(search, Lead(visit.way, visit.context, visit.place), goes_on)
        if trap or visit.context in self._locks.live:
            return trap
        return self._try(search, Lead(visit.way, visit.context), goes_on)

    def _try(self, search: Search, lead: Lead, goes_on: Callable[[], bool]) -> Suspect | None:
        """Give the dead end that it leads to, if any, which may be one that is known."""
        trial = _Trial(is_trap=lead.place is not None)
        inner = search.within(lead.way, lambda outing, visits: self._note(trial, outing, visits))
        if not self._exhausts(inner, trial, goes_on):
            return None
        for action in range(self._actions):  # a screen may wait for one key among dozens
            if not trial.acquitted:
                then = search.planner.plan(search.planner.even_style(), _AFTER_KEY)
                inner.follow(lead.way, actions_of([0, action, 0]) + then)
        if trial.acquitted:
            return None
        plan = search.planner.plan(search.planner.even_style(), self._wait)
        trial.positions.clear()
        _, after = inner.follow(lead.way, plan)
        _, before = search.follow(lead.way.cut(0), lead.way.actions)
        if trial.acquitted or not (before and after) or any(map(self._is_win, before)):
            return None
        entry = self._entry(before, lead, trial)
        if entry is None or self._is_screen(before, entry, after, trial):
            return None
        if len(trial.places) >= self._wide:
            return self._lock(lead, trial)
        return self._trap(search, after, trial)

    def _note(self, trial: _Trial, outing: Outing, visits: list[Visit]) -> None:
        trial.decisions += len(outing.seen)
        trial.places.update(visit.place for visit in visits)
        trial.positions.update(visit.position for visit in visits if visit.position)
        if trial.is_trap:
            escaped = len(trial.places) >= self._wide
        else:
            escaped = any(visit.context in self._locks.live for visit in visits)
        trial.acquitted |= escaped or bool(outing.crash) or any(map(self._is_end, visits))

    def _exhausts(self, inner: Search, trial: _Trial, goes_on: Callable[[], bool]) -> bool:
        """Search until nothing new comes. A wide region gets as long as the first win took."""
        quiet = QUIET if trial.is_trap else max(2 * QUIET, self._won_after or 0)

        def is_open() -> bool:
            busy = inner.quiet < quiet and inner.decisions < _LONGEST * quiet
            return busy and not trial.acquitted and goes_on()

        inner.explore(is_open)
        return not trial.acquitted and inner.quiet >= quiet

    def _entry(self, before: list[Visit], lead: Lead, trial: _Trial) -> int | None:
        """Find the visit from which on the way is in the dead end. None if it was never free."""
        narrow = len(trial.places) < self._wide
        if narrow and 2 * len(trial.places) > len(self._places):
            return None
        for number in reversed(range(len(before) - 1)):
            visit = before[number]
            if visit.place not in trial.places if narrow else visit.context != lead.context:
                return number + 1
        return None

    def _is_screen(
        self, before: list[Visit], entry: int, after: list[Visit], trial: _Trial
    ) -> bool:
        """A game that stands and draws something of its own may be showing its end, or a menu.

        With a goal that has been reached elsewhere, only the words of a menu excuse it.
        """
        if len(trial.positions) > 1 and FALLEN not in trial.places:
            return False
        is_surer = self._goal and self._won_after is not None
        start = max(entry - _LEAD_IN, 2)
        usual, own = (
            set().union(*(flattened(visit.seen.insight.lines) for visit in visits))
            for visits in (before[1:start], [*before[start:], *after[:_LINGER]])
        )
        if not usual:  # a game with no lines to read
            return not (is_surer or FALLEN in trial.places)
        excuses = _WAITS if is_surer else _DRAWS
        return any(excuses.search(linecache.getline(*line)) for line in own - usual)

    def _trap(self, search: Search, after: list[Visit], trial: _Trial) -> Suspect:
        places = set(trial.places)
        identity = f"dead_end {FALLEN if FALLEN in places else min(map(str, places))}"
        if known := next((s for s in self.suspects if places & self._regions[s.identity]), None):
            return known
        stays, core = Counter(visit.place for visit in after), set[Hashable]()
        for place, _ in stays.most_common():
            if sum(stays[one] for one in core) < _CORE * len(after):
                core.add(place)
        arrival = next(visit for visit in after if visit.place in core)

        def test(outing: Outing, visits: list[Visit]) -> int | None:
            there = (v for v in visits if v.place in core and v.context == arrival.context)
            return next((visit.length for visit in there), None)

        def check(way: Way) -> bool:
            plan = search.planner.plan(search.planner.even_style(), QUIET // 5)
            _, visits = search.follow(way, plan)
            return bool(visits) and all(visit.place in places for visit in visits)

        axes, position = search.cells.variables.axes, arrival.position or ()
        where = ", ".join(f"{axis.name} = {n:g}" for axis, n in zip(axes, position, strict=False))
        if FALLEN in places:
            what = "The player falls for ever, and the game does not end"
        elif len(trial.positions) > 1:
            what = "The player is trapped, and the game does not end"
        else:
            what = "The player can no longer move, and the game does not end"
        summary = f"{what} ({where})" if where else what
        self._regions[identity] = places
        return self._add(
            Suspect("dead_end", identity, summary, _evidence(trial), arrival.way, test, check)
        )

    def _lock(self, lead: Lead, trial: _Trial) -> Suspect:
        def test(outing: Outing, visits: list[Visit]) -> int | None:
            return next((v.length for v in visits if v.context == lead.context), None)

        cause = self._locks.note_dead(lead.context)
        identity = f"dead_end {' '.join(sorted(name for name, _ in cause))}"
        if known := next((one for one in self.suspects if one.identity == identity), None):
            return known
        summary = f"The game can no longer be won or lost, after {_facts(cause)}"
        self._regions[identity] = set()
        return self._add(Suspect("dead_end", identity, summary, _evidence(trial), lead.way, test))

    def _add(self, suspect: Suspect) -> Suspect:
        self.suspects.append(suspect)
        return suspect


def lingering(way: Way) -> Way:
    """Let an episode go on in its dead end, so that its film shows it."""
    return way.followed_by(actions_of([0] * _LINGER))


def _facts(context: Context) -> str:
    """A checksum says only that a collection has changed."""
    words = []
    for name, value in sorted(context, key=lambda fact: (len(fact[0]), fact[0]))[:3]:
        shown = f"{value:g}" if isinstance(value, float) else repr(value)
        words.append(f"a change of {name}" if shown.startswith("'#") else f"{name} = {shown}")
    return " and ".join(words)


def _evidence(trial: _Trial) -> str:
    return (
        f"From there, {trial.decisions:,} decisions with every key reached "
        f"{counted(len(trial.places), 'place')}, and no goal, death or end."
    )
