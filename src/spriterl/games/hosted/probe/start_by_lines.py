"""The search for the keys and clicks that lead into play, in a game whose lines are traced."""

import heapq
import math
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import NamedTuple

from spriterl.games.hosted.probe.buttons import Buttons
from spriterl.games.hosted.probe.screens import CONFIRMING, choose_start, refuse_inverted
from spriterl.games.hosted.probe.traced_screens import (
    LOOK,
    SHORT_WAIT,
    TracedScreen,
    is_another,
)
from spriterl.games.hosted.probe.trials import Trials
from spriterl.system.cpu_time import family_seconds

_MOST_FRAMES, _MOST_SECONDS, _MOST_SCREENS = 25_000, 20, 60
_FEW_FRAMES = 3000  # with fewer, as on a slow machine, the search gets twice as long
_LONG_WAIT = 10  # seconds
_DEAR = 3  # the price of any button but the first, which costs 1
_HEAD_START = 4  # for the ways on from the first screen on which the score exists
_NEW_LINES = 3  # that join in when a countdown ends


class _Way(NamedTuple):
    screen: TracedScreen
    buttons: Buttons | None = None
    """For a choice on the same screen, these are the buttons from before it."""


def find_start(trials: Trials) -> None:
    if trials.given.start is not None:
        refuse_inverted(TracedScreen(trials, trials.given.start))
        return
    screen = _search(TracedScreen(trials, ()))
    choose_start(_shortened(_deepest(screen)) if _is_play(screen) else screen)


def _is_play(screen: TracedScreen) -> bool:
    return screen.is_ready and screen.is_played


def _search(first: TracedScreen) -> TracedScreen:
    """Visit the screens, the cheapest way first, and return play or else the likeliest one."""
    trials, order, began = first.trials, count(), family_seconds()
    frontier: list[tuple[int, int, Iterator[_Way]]] = [(0, next(order), iter([_Way(first)]))]
    visited: list[TracedScreen] = []
    while frontier and trials.frames < _MOST_FRAMES and len(visited) < _MOST_SCREENS:
        if family_seconds() - began > _MOST_SECONDS * (1 if trials.frames > _FEW_FRAMES else 2):
            break
        cost, _, ways = frontier[0]
        if cost > _DEAR and any(s.is_ready and s.follows_mouse for s in visited):
            break  # a game that is played by pointing alone never passes for play
        if (way := next(ways, None)) is None:
            heapq.heappop(frontier)
        elif _is_new(way.screen, visited):
            if _is_play(way.screen):
                return way.screen
            if way.screen.is_ready and not any(screen.is_ready for screen in visited):
                cost -= _HEAD_START
            visited.append(way.screen)
            for price, onward in _ways_on(way):
                heapq.heappush(frontier, (cost + price, next(order), onward))
    return _likeliest(visited)


def _is_new(screen: TracedScreen, visited: list[TracedScreen]) -> bool:
    def look(one: TracedScreen) -> tuple[object, ...]:
        return one.lines.steady, [seen.picture for seen in one.play((LOOK,))]

    return not visited or bool(screen.trace() and look(screen) not in map(look, visited))


def _ways_on(way: _Way) -> list[tuple[int, Iterator[_Way]]]:
    """Price each sort of way. A choice on the same screen is dear, since there are so many."""
    screen, buttons = way.screen, Buttons(way.screen, way.buttons)
    clicks = _by_click(screen, buttons)
    patience = 4 if way.buttons else 0  # a choice seldom needs a wait
    return [
        (0, _by_key(screen)),
        (1 + patience, _by_waiting(screen, SHORT_WAIT)),
        (1, _by_confirming(screen, buttons)),
        (1, islice(clicks, 1)),  # the top button is most often Play
        (_DEAR, chain(clicks, _by_filling_in(screen, buttons))),
        (_DEAR + 1 + patience, _by_waiting(screen, _LONG_WAIT)),
        (_DEAR + 1, _by_choosing(screen, buttons)),
        (_DEAR + 2 + patience, iter([_Way(screen.after("3s"))] if "3s" not in screen.taps else [])),
    ]


def _by_key(screen: TracedScreen) -> Iterator[_Way]:
    for key, leaves in screen.keys.items():
        if leaves:
            yield _Way(_arrived(screen, screen.brief(key)))


def _by_confirming(screen: TracedScreen, buttons: Buttons) -> Iterator[_Way]:
    """Give a name, or turn the page of a story."""
    if screen.takes_text:
        yield _Way(screen.after("a"), buttons)
    yield from (_Way(screen.after(key)) for key in CONFIRMING if screen.keys.get(key) is False)


def _by_click(screen: TracedScreen, buttons: Buttons) -> Iterator[_Way]:
    for place in buttons.exits():
        pointing = f"{place}:1"  # some buttons need the pointer there first
        yield _Way(_arrived(screen, pointing, screen.after(pointing).brief(f"{place}+mouse1")))


def _by_filling_in(screen: TracedScreen, buttons: Buttons) -> Iterator[_Way]:
    """Make every choice in turn, as on a form whose last button needs them all."""
    if len(buttons.choices) > 1:
        clicks = (f"{place}+mouse1:2" for place in buttons.choices)
        yield _Way(_arrived(screen, *clicks), buttons)


def _by_choosing(screen: TracedScreen, buttons: Buttons) -> Iterator[_Way]:
    for place in buttons.choices:
        yield _Way(screen.after(f"{place}:1", f"{place}+mouse1:2"), buttons)
    yield from (_Way(screen.after(key), buttons) for key, left in screen.keys.items() if not left)


def _arrived(screen: TracedScreen, *taps: str) -> TracedScreen:
    """Add the wait that a fade or a jump takes, before the next screen shows."""
    target = screen.after(*taps)
    for wait in ("", "0.25s", "0.5s", "0.75s", "1s"):
        later = target.after(wait) if wait else target
        if is_another(screen.lines, later.lines):
            return later
    return target


def _by_waiting(screen: TracedScreen, seconds: float) -> Iterator[_Way]:
    """Wait out a logo, a loading screen or a countdown."""
    for facts, trace in screen.waiting(seconds):
        joined = len(trace.steady - screen.lines.seen) >= _NEW_LINES
        if screen.facts and (joined or is_another(screen.lines, trace)):
            tenths = math.ceil((facts.now - screen.facts.now) / 100)
            yield _Way(screen.after(f"{tenths / 10:g}s"))
            return


def _deepest(screen: TracedScreen) -> TracedScreen:
    """A choice of hero is as varied as play, but confirming it leads to a larger loop."""
    for key in CONFIRMING:
        if key in screen.trials.source.keys and screen.leaves(key):
            onward = _arrived(screen, screen.brief(key))
            if len(onward.lines.steady) > len(screen.lines.steady) and _is_play(onward):
                return onward
    return screen


def _shortened(screen: TracedScreen) -> TracedScreen:
    """Leave out each tap without which the same screen is reached."""
    shortest = screen
    for place in reversed(range(len(screen.taps) - 1)):
        shorter = TracedScreen(screen.trials, shortest.taps[:place] + shortest.taps[place + 1 :])
        if shorter.lines.steady == screen.lines.steady:
            shortest = shorter
    return shortest if _is_play(shortest) else screen


def _likeliest(screens: list[TracedScreen]) -> TracedScreen:
    """Of those that take input, play has the largest loop."""
    distinct: list[TracedScreen] = []
    for screen in screens:
        if all(
            s.is_ready != screen.is_ready or is_another(s.lines, screen.lines) for s in distinct
        ):
            distinct.append(screen)

    def is_inverted(screen: TracedScreen) -> bool:
        """Whether it is played though game.over is true, and no game came before it."""
        before = (s for s in screens if s.taps == screen.taps[: len(s.taps)])
        is_over = bool(screen.facts and screen.facts.is_over)
        return is_over and not any(s.is_ready for s in before) and screen.is_played

    def promise(screen: TracedScreen) -> tuple[int, ...]:
        size = len(screen.lines.steady) if screen.responds else 0
        return screen.is_ready and screen.responds, is_inverted(screen), screen.is_ready, size

    return max(distinct, key=promise)
