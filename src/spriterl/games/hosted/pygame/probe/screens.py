"""A screen of a game, such as a title, a menu or play itself, and what input does on it.

Screens are told apart by the lines of the game's code that run in every frame of them.
"""

import random
import string
from collections.abc import Iterable
from functools import cached_property

from spriterl.games.hosted.layouts import UNUSED_KEY, with_opposites
from spriterl.games.hosted.pygame.messages import Facts, Line, Trace
from spriterl.games.hosted.pygame.probe.trials import Move, Plan, Seen, Trials, tapping

CONFIRMING = ("return", "space")
LOOK = Move(frames=3, ask="trace")
_NOTHING = Trace(frozenset(), frozenset(), ())
_SETTLE = 1.0  # seconds, within which a jump lands or a fade ends
_CORNER = "mouse@0,0"
_APART = 4  # lines, by which two screens differ at the least
_TURN = 0.3  # of a screen's lines, which a turn or a move of the player may stop
_PLAY = 0.7  # seconds
_SLOWLY = 4  # times as long, for a game that a timer moves a few times a second
_PLAYS, _OUTCOMES = 8, 5  # so many random plays end in so many ways, where a game is being played
_SLOW_FRAME = 45  # milliseconds: with longer frames, a tap's twelve would be much of a game
Effect = tuple[tuple[frozenset[Line], ...], tuple[int, ...]]
"""The lines that ran as something was pressed and released, and the picture afterwards."""


def is_another(before: Trace, after: Trace, share: float = 0) -> bool:
    """Whether these are different screens. Lines that only join in, as for a shot, make none.

    More than that `share` of the first screen's lines must have stopped.
    """
    lost, gained = before.steady - after.seen, after.steady - before.seen
    return len(lost) > share * len(before.steady) and len(lost | gained) >= _APART


class Screen:
    """It is what the script shows after these items of game.start."""

    def __init__(self, trials: Trials, taps: tuple[str, ...]) -> None:
        self.trials, self.taps, self.state = trials, taps, tapping(*taps)

    def after(self, *taps: str) -> "Screen":
        return Screen(self.trials, self.taps + taps)

    def play(self, plan: Plan) -> list[Seen]:
        return self.trials.play(plan, self.state)

    def trace(self, plan: Plan = ()) -> Trace | None:
        """Give the lines that run after these moves, unless the script has ended."""
        trial = self.play((*plan, LOOK))
        return trial[-1].answer if len(trial) > len(plan) and not trial[-1].ended else None

    def picture(self, plan: Plan) -> int | None:
        trial = self.play(plan)
        return trial[-1].picture if len(trial) == len(plan) and not trial[-1].ended else None

    @cached_property
    def lines(self) -> Trace:
        return self.trace() or _NOTHING

    @cached_property
    def facts(self) -> Facts | None:
        return self.trials.ask("facts", self.state)

    @property
    def is_ready(self) -> bool:
        """Whether the user's own expressions would let an episode begin here."""
        source, settings, facts = self.trials.source, self.trials.settings, self.facts
        misspelt = not (source.spells(settings.score) and source.spells(settings.lives))
        return bool(facts and (facts.has_numbers or misspelt) and not facts.is_over)

    def brief(self, tap: str) -> str:
        """Shorten a tap that leads to a screen of slow frames."""
        timed = Move(ask="facts")
        trial = self.play((*tapping(f"{tap}:1"), timed, timed, timed))[2:]
        times = [seen.answer.now for seen in trial if not seen.ended]
        slow = len(times) == 3 and min(times[1] - times[0], times[2] - times[1]) > _SLOW_FRAME
        return f"{tap}:1" if slow else tap

    def effect(self, action: str) -> Effect:
        """Press and release. The pointer comes first and leaves afterwards, as it may be drawn."""
        place = action.removesuffix("+mouse1") if action.endswith("+mouse1") else ""
        plan = Move(place), Move(action, 2, ask="trace"), Move("", 2, ask="trace"), Move(_CORNER)
        trial = self.play(plan)
        return tuple(seen.answer.seen for seen in trial[1:3]), tuple(s.picture for s in trial[3:])

    def acts(self, key: str) -> bool:
        return self.effect(key) != self.effect(UNUSED_KEY)

    def leaves(self, *taps: str) -> bool:
        """Whether these taps lead to another screen than waiting does, and not only for a while."""
        plan = tapping(*(f"{tap}:2" for tap in taps))
        waiting = tuple(move._replace(action="") for move in plan)
        if self._comes_to_rest(plan):
            return False
        settle = Move(seconds=_SETTLE)
        if not (after := self.trace((*plan, settle))):
            return True
        share = _TURN if taps[0] in self._directions else 0
        if not is_another(self.lines, after, share):
            return False
        idle = self.trace((*waiting, settle))
        return not idle or is_another(idle, after, share)

    def _comes_to_rest(self, plan: Plan) -> bool:
        """Whether the picture stands after these moves, with the same lines running as before."""
        trial = self.play((*plan, Move(), LOOK))[len(plan) :]
        still = len(trial) == 2 and trial[0].picture == trial[1].picture and not trial[1].ended
        return (
            still
            and not trial[1].answer.steady - self.lines.seen
            and self.lines.steady <= trial[1].answer.seen
        )

    @property
    def _directions(self) -> list[str]:
        return with_opposites(self.trials.source.keys_to_try)

    @cached_property
    def any_key_leaves(self) -> bool:
        return self.effect(UNUSED_KEY)[1] != self.effect("")[1] and self.leaves(UNUSED_KEY)

    @cached_property
    def keys(self) -> dict[str, bool]:
        """Map each key that does something of its own here to whether it leaves the screen."""
        if self.any_key_leaves:
            return {"return": True}
        keys, effects = {}, {self.effect(UNUSED_KEY)}
        for key in dict.fromkeys([*CONFIRMING, *self.trials.source.keys_to_try]):
            if (effect := self.effect(key)) not in effects:
                effects.add(effect)
                keys[key] = self.leaves(key)
        return keys

    @cached_property
    def takes_text(self) -> bool:
        """Whether letters that the source never names each show up differently."""
        source = self.trials.source
        letters = [key for key in string.ascii_lowercase if key not in source.keys][-2:]
        pictures = {self.picture(tapping(letter)) for letter in letters if source.types}
        return len(pictures) == 2

    @cached_property
    def is_played(self) -> bool:
        """Whether random input that stays here ends in many ways. A menu has only a few."""
        if self.any_key_leaves or self.takes_text:
            return False
        moves = self._directions[:4]
        if self._is_varied(moves) and not any(map(self.leaves, filter(self.acts, moves))):
            return True
        keys = [key for key, leaves in self.keys.items() if not leaves]
        keys = [k for k in keys if k not in CONFIRMING or not self.leaves(k, k, k)]
        if self._is_varied(keys) or self._is_varied_by_clicks():
            return True
        turns = [key for key in moves if not self.keys.get(key)]
        return self._is_varied(turns, _SLOWLY)

    def _is_varied(self, keys: list[str], slowness: float = 1) -> bool:
        plans = (_random_keys(keys, seed, slowness) for seed in range(_PLAYS if keys else 0))
        return _are_many(trial[-1].picture for trial in map(self.play, plans) if trial)

    def _is_varied_by_clicks(self) -> bool:
        if not (self.trials.source.clicks and self.facts):
            return False
        plans = (_random_clicks(self.facts.size, seed) for seed in range(_PLAYS))
        ends = (
            self.play((*plan, LOOK, Move(frames=0, ask="facts")))[len(plan) :] for plan in plans
        )
        staying = [
            e for e in ends if len(e) == 2 and not is_another(self.lines, e[0].answer, _TURN)
        ]
        scores = {facts.answer.score for _, facts in staying}
        return len(scores) > 1 or _are_many(look.picture for look, _ in staying)

    @cached_property
    def follows_mouse(self) -> bool:
        """Whether the picture is another for nearly each place that is pointed at or dragged."""
        if not (self.trials.source.points and self.facts):
            return False
        width, height = self.facts.size
        places = [(n * width // 7, n * height // 7) for n in range(1, 7)]
        drags = [
            (Move(f"mouse@{x},{y}"), *(Move(f"mouse@{x + way},{y}+mouse1", 2) for way in (0, 9)))
            for x, y in places
        ]
        return len({self.picture(drag) for drag in drags}) >= _OUTCOMES

    @property
    def responds(self) -> bool:
        """Whether any input makes a difference, without leaving the screen."""
        staying = [key for key, leaves in self.keys.items() if not leaves]
        pictures = {self.effect(key)[1] for key in (UNUSED_KEY, *staying)}
        return len(pictures) > 1 or self.is_played or self.follows_mouse


def _are_many(outcomes: Iterable[int]) -> bool:
    """Read no more of them than it takes to tell."""
    seen = set[int]()
    for count, outcome in enumerate(outcomes, 1):
        seen.add(outcome)
        if len(seen) >= _OUTCOMES or count - len(seen) > _PLAYS - _OUTCOMES:
            break
    return len(seen) >= _OUTCOMES


def _random_keys(keys: list[str], seed: int, slowness: float) -> Plan:
    """Each play begins a little later than the last, so that one key alone gives many outcomes."""
    rng = random.Random(seed)
    presses = [Move(rng.choice(keys), 1, rng.uniform(0.02, 0.12)) for _ in range(3)]
    delay = Move(frames=0, seconds=0.04 * seed)
    rest = _PLAY - sum(move.seconds for move in (delay, *presses))
    moves = (delay, *(move for press in presses for move in (press, Move())), Move(seconds=rest))
    return tuple(move._replace(seconds=slowness * move.seconds) for move in moves)


def _random_clicks(size: tuple[int, int], seed: int) -> Plan:
    """Each play has one more click and drag. The pointer ends in one place, as it may be drawn."""
    rng, moves = random.Random(seed), list[Move]()
    for number in range(_PLAYS):
        x, y = (round(side * rng.uniform(0.1, 0.8)) for side in size)
        click = (
            f"mouse@{x},{y}",
            f"mouse@{x},{y}+mouse1",
            f"mouse@{x + size[0] // 8},{y}+mouse1",
            "",
        )
        moves += [Move(action if number <= seed else "") for action in click]
    return (*moves, Move(_CORNER, 3), Move(seconds=_PLAY / 2))
