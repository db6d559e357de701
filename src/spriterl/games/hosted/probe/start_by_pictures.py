"""The search for the keys and clicks that lead into play, in a game that shows only its picture.

Two things tell play from a title. Random input has many outcomes in it, and it goes on by itself:
with no input, points are won or the game is lost. A title that Space leaves has the first alone,
since the outcome depends on when Space is pressed.
"""

import heapq
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, count, cycle, islice, pairwise
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.keys import strokes
from spriterl.games.hosted.layouts import ACROSS, LAYOUTS, OPPOSITES, UNUSED_KEY
from spriterl.games.hosted.probe.harms import toggles
from spriterl.games.hosted.probe.random_input import are_many, click_plays, key_plays
from spriterl.games.hosted.probe.screening import acting
from spriterl.games.hosted.probe.screens import SLOWLY, Screen, choose_start, refuse_inverted
from spriterl.games.hosted.probe.trials import Move, Plan, Seen, Trials, lively, observed, tapping
from spriterl.system.cpu_time import family_seconds

_MOST_FRAMES, _MOST_SECONDS = 100_000, 240
_START_FRAMES = 250  # a new start of the game costs about as much as so many frames
_WAITS = (0.5, 1, 2, 3, 4, 5, 8, 12)  # seconds, for a fade, a countdown or a logo
_FPS = 60  # near enough, for every page and console
_COUNTDOWN = 5  # seconds
_DEAF = 2  # seconds for which a screen that stands may not yet take input
_IDLE_SECONDS, _GLANCE = 10, 0.5
_DEAR = 3  # the price of any way on but the likeliest, which cost 1
_MOST_WAYS = 6  # by other keys, and by clicks
_NO_TAP = tapping("")


class _Rank(NamedTuple):
    """The higher it is, the more a screen is like play."""

    is_likely: bool
    is_ready: bool
    steering: int
    is_played: bool
    goes_on: bool
    has_numbers: bool


class PicturedScreen(Screen):
    @cached_property
    def rank(self) -> _Rank:
        goes_on = self.is_played and self.goes_on
        has_numbers = bool(self.facts and self.facts.has_numbers)
        likely = bool(self.steering) or goes_on or (self.is_played and self._was_started_by_key())
        return _Rank(likely, self.is_ready, self.steering, self.is_played, goes_on, has_numbers)

    @cached_property
    def is_played(self) -> bool:
        if self.is_early:
            return False
        return bool(self.steering) or self._is_varied(self._some_keys) or self._is_played_by_mouse()

    @cached_property
    def follows_mouse(self) -> bool:
        if not (self.trials.source.points and self.facts):
            return False
        width, height = self.facts.size
        places = (f"mouse@{n * width // 9},{n * height // 9}" for n in (4, 6, 3, 5, 2, 7, 1, 8))
        return self._end_in_many_ways([(Move(place, 12),) for place in places])

    @cached_property
    def responds(self) -> bool:
        return bool(self._some_keys) or any(map(self.acts, self.trials.settings.first_guesses))

    @property
    def moves(self) -> bool:
        return len(set(self.outlook())) > 1

    def outlook(self, *taps: str, pressed: bool = True) -> tuple[tuple[int, float], ...]:
        """Give what is seen during these taps, or during as long a wait, and for a second after."""
        plan = tuple(m if pressed else m._replace(action="") for m in tapping(*taps))
        return observed(self.play((*(plan or _NO_TAP), Move(frames=18), Move(frames=42))))

    def acts(self, *taps: str) -> bool:
        return self.outlook(*taps) != self.outlook(*taps, pressed=False)

    @cached_property
    def _some_keys(self) -> list[str]:
        """List a few of the keys that act here, or else the mouse's button if it does.

        A key that toggles is left out, since one that mutes acts on every screen.
        """
        source = self.trials.source
        found = acting(self.trials, self.state, source.keys_to_try)
        keys = list(islice((key for key in found if not toggles(self.trials, key, self.state)), 2))
        return keys or (["mouse1"] if source.clicks and self.acts("mouse1") else [])

    @cached_property
    def steering(self) -> int:
        """It is 0 unless two opposite directions each have an effect of their own, and many in all.

        Left and right give 2. Up and down give only 1, since they also move through a menu.
        """
        pairs = [pair for pair in OPPOSITES if set(pair) <= set(self.trials.source.keys_to_try)]
        for one, other in pairs if self._some_keys and not self.is_early else ():
            keys = [key for layout in LAYOUTS[:2] if one in layout for key in layout]
            is_across = (one, other) in ACROSS
            if self._differ(one, other) or (is_across and self._turn(one, other, keys)):
                if self._is_varied([one, other]) or self._is_varied(keys, SLOWLY):
                    return 2 if is_across else 1
                break
        return 0

    def _differ(self, one: str, other: str) -> bool:
        return self.acts(one) and self.acts(other) and self.outlook(one) != self.outlook(other)

    def _turn(self, one: str, other: str, layout: list[str]) -> bool:
        """Whether a player who is already going one way takes each of these after a turn.

        It is not asked of Up and Down, since Up may also be the jump that starts a game.
        """
        idle = [key for key in (one, other) if not self.acts(key)]
        if not (idle and (first := next(filter(self.acts, layout), None))):
            return False
        return all(self.outlook(first, key) != self.outlook(first, "") for key in idle)

    @cached_property
    def is_early(self) -> bool:
        """Whether keys act in a second or two, but not yet."""
        return bool(self._some_keys) and not any(map(self.acts, [*self._some_keys, "up", "left"]))

    def _is_varied(self, keys: list[str], slowness: float = 1) -> bool:
        """All plays take as many frames, or a menu with a moving background would pass for play."""
        trials = map(self._play_for_end, map(_in_whole_frames, key_plays(keys, slowness)))
        return are_many(trial[-1].picture for trial in trials if trial)

    def _play_for_end(self, plan: Plan) -> list[Seen]:
        """Pictures cost more than frames do, so only the last is taken."""
        return self.play((*(move._replace(pictured=False) for move in plan[:-1]), plan[-1]))

    def _was_started_by_key(self) -> bool:
        """Whether keys that confirm nothing play it, and the one that led here is spent."""
        last = next((tap for tap in reversed(self.taps) if not _seconds(tap)), "mouse")
        keys = [key for key in self._some_keys if key not in self.trials.settings.first_guesses]
        return "mouse" not in last and not self.acts(last) and self._is_varied(keys)

    def _is_played_by_mouse(self) -> bool:
        if self.follows_mouse:
            return True
        if not (self.trials.source.clicks and self.facts):
            return False
        return self._end_in_many_ways([*click_plays(self.facts.size)][::-1])

    def _end_in_many_ways(self, plans: list[Plan]) -> bool:
        """If the first two end alike, the others are not worth their trials."""
        first, second = (observed(self._play_for_end(plan)[-1:]) for plan in plans[:2])
        trials = map(self._play_for_end, plans)
        return first != second and are_many(trial[-1].picture for trial in trials if trial)

    @cached_property
    def goes_on(self) -> bool:
        """Whether waiting wins points, or ends the game. With no game.over, a stop is an end."""
        over = self.trials.settings.over
        glances = [Move(seconds=_GLANCE, ask="facts", pictured=not over)] * round(
            _IDLE_SECONDS / _GLANCE
        )
        trial = self.play((*[Move(frames=3, ask="facts")] * 4, *glances))
        if not trial or not self.is_ready:
            return False
        scores = {seen.answer.score for seen in trial if seen.answer.has_numbers}
        if trial[-1].ended or len(scores) > 1 or any(seen.answer.is_over for seen in trial):
            return True
        return not over and lively(trial[:4]) and not lively(trial[-6:])


def _in_whole_frames(plan: Plan) -> Plan:
    """Lengthen each move to whole frames, and take what that adds from the last."""
    moves = [Move(move.action, max(move.frames, round(move.seconds * _FPS))) for move in plan[:-1]]
    total = round(sum(move.seconds for move in plan) * _FPS)
    return *moves, Move(frames=max(total - sum(move.frames for move in moves), 1))


def find_start(trials: Trials) -> None:
    if trials.given.start is not None:
        refuse_inverted(PicturedScreen(trials, trials.given.start))
        return
    visited = _search(PicturedScreen(trials, ()))
    if not any(screen.responds or screen.moves or screen.is_played for screen in visited):
        raise SpriterlError(
            f"{trials.settings.title} never draws a game: its picture stays the same, "
            f"whatever is pressed{trials.excuse()}"
        )
    best = max(visited, key=lambda screen: screen.rank)
    choose_start(best := _set_going(best) if best.is_played else best)
    if best.steering == 1 and not best.goes_on:
        trials.advice.append(
            "The set-up may have stopped at a menu, since only up and down steer there. If so, "
            "give the keys that lead into play as game.start"
        )


def _search(first: PicturedScreen) -> list[PicturedScreen]:
    """Visit the screens, the cheapest way first, until one is likely to be play."""
    trials, order, began = first.trials, count(), family_seconds()
    frontier: list[tuple[int, int, Iterator[PicturedScreen]]] = [(0, next(order), iter([first]))]
    visited, outlooks = list[PicturedScreen](), set[object]()
    while frontier and trials.frames + _START_FRAMES * trials.starts < _MOST_FRAMES:
        cost, _, ways = frontier[0]
        if (screen := next(ways, None)) is None:
            heapq.heappop(frontier)
            continue
        outlook = screen.outlook()
        if outlook in outlooks and not _waited(screen):
            continue
        outlooks.add(outlook)
        visited.append(screen)
        if (screen.rank.is_likely and screen.is_ready) or family_seconds() - began > _MOST_SECONDS:
            break
        if screen.facts:
            for price, onward in _ways_on(screen):
                turn = next(order) if price else -next(order)  # a free wait is followed to its end
                heapq.heappush(frontier, (cost + price, turn, onward))
    return visited


def _ways_on(screen: PicturedScreen) -> list[tuple[int, Iterator[PicturedScreen]]]:
    """Price each sort of way. Waiting is free where a fade or a countdown may be running."""
    if screen.is_early:
        return [(0, _by_waiting(screen))]
    clicks = _by_clicking(screen)
    return [
        (1, _by_confirming(screen)),
        (1, islice(clicks, 1)),
        (0 if _may_count_down(screen) else 1 + screen.responds, _by_waiting(screen)),
        (2, _by_other_keys(screen)),
        (_DEAR, clicks),
    ]


def _may_count_down(screen: PicturedScreen) -> bool:
    """Whether a tap has led to a screen that moves, and either takes no input or stood before."""
    taps = screen.taps[:-1] if _waited(screen) else screen.taps
    if not (taps and screen.moves and _waited(screen) < _COUNTDOWN) or screen.is_played:
        return False
    return not screen.responds or not PicturedScreen(screen.trials, taps[:-1]).moves


def _by_confirming(screen: PicturedScreen) -> Iterator[PicturedScreen]:
    return (screen.after(key) for key in screen.trials.settings.first_guesses if screen.acts(key))


def _by_other_keys(screen: PicturedScreen) -> Iterator[PicturedScreen]:
    if not screen.acts(UNUSED_KEY):
        keys = acting(screen.trials, screen.state, screen.trials.source.menu_keys)
        # A key that came late in a trial may have met a new screen, so each is tried alone too.
        yield from map(screen.after, islice(filter(screen.acts, keys), _MOST_WAYS))


def _by_clicking(screen: PicturedScreen) -> Iterator[PicturedScreen]:
    trials = screen.trials
    places = [f"mouse@{x},{y}" for x, y in trials.buttons(screen.state)]
    for place in islice(acting(trials, screen.state, places), _MOST_WAYS):
        yield screen.after(f"{place}:1", f"{place}+mouse1")  # some buttons need the pointer first


def _by_waiting(screen: PicturedScreen) -> Iterator[PicturedScreen]:
    """Wait until the screen takes input, or its picture changes, or else a little longer."""
    waited = _waited(screen)
    waits = [seconds for seconds in _WAITS if seconds > waited]
    if waits and screen.moves and not screen.responds and (deaf := _seconds_deaf(screen)):
        waits = [waited + deaf]
    elif waits and not screen.moves:
        steps = [Move(seconds=later - now) for now, later in pairwise([waited, *waits])]
        pictures = observed(screen.play(tuple(steps)))
        changes = [
            s for s, seen in zip(waits, pictures, strict=False) if seen != screen.outlook()[0]
        ]
        waits = changes or ([] if waited else [_DEAF])
    for seconds in waits[:1]:
        taps = screen.taps[:-1] if waited else screen.taps
        yield PicturedScreen(screen.trials, (*taps, f"{seconds:g}s"))


def _seconds_deaf(screen: PicturedScreen) -> float:
    """Find how long a logo or a countdown lasts, by pressing many keys all through it.

    It gives 0 if they never act.
    """
    trials, frames = screen.trials, round(_GLANCE * _FPS / 2)
    tried, confirming = trials.source.keys_to_try, trials.settings.first_guesses
    sides = [[key for key in side if key in tried] for side in zip(*OPPOSITES, strict=True)]
    chords = ["+".join([*side, *confirming]) for side in sides]

    def pictures(actions: list[str]) -> list[Seen]:
        presses = islice(cycle(actions), round(_WAITS[-1] / _GLANCE))
        moves = ((Move(one, frames, pictured=False), Move("", frames)) for one in presses)
        return screen.play(tuple(chain(*moves)))[1::2]

    pairs = enumerate(zip(pictures(chords), pictures([""]), strict=False))
    return next((number * _GLANCE for number, (one, other) in pairs if one != other), 0)


def _waited(screen: Screen) -> float:
    return _seconds(screen.taps[-1]) if screen.taps else 0


def _seconds(tap: str) -> float:
    """Give the length of a pause, and 0 for any other tap."""
    return strokes(tap)[0].seconds


def _set_going(screen: PicturedScreen) -> PicturedScreen:
    """Add a tap that leads to a screen which is more like play, such as one that serves a ball."""
    if screen.steering and screen.goes_on:
        return screen
    for onward in chain(_by_confirming(screen), islice(_by_clicking(screen), 1)):
        waits = (onward, onward.after("1s"), onward.after("3s"))
        later = next((one for one in waits if one.responds and not one.is_early), onward)
        gains = later.steering > screen.steering or (not screen.goes_on and later.goes_on)
        if gains and later.rank > screen.rank:
            return _set_going(later)
    return screen
