"""Screens that are told apart by the lines of the game's code that run in every frame of them."""

import string
from functools import cached_property
from typing import NamedTuple

from spriterl.games.hosted.layouts import UNUSED_KEY, with_opposites
from spriterl.games.hosted.messages import Facts, Line, Trace
from spriterl.games.hosted.probe.random_input import (
    CORNER,
    are_many,
    click_plays,
    drag,
)
from spriterl.games.hosted.probe.screens import CONFIRMING, SLOWLY, Screen
from spriterl.games.hosted.probe.trials import Move, Plan, tapping

LOOK = Move(frames=3, ask="trace")
_NOTHING = Trace(frozenset(), frozenset(), ())
_SETTLE = 1.0  # seconds, within which a jump lands or a fade ends
SHORT_WAIT, _GLANCE = 3.5, 0.5  # seconds
_APART = 4  # lines, by which two screens differ at the least
_TURN = 0.3  # of a screen's lines, which a turn or a move of the player may stop
_MOST_LEAVING = 2  # random plays, since a game has few buttons that leave it
_SLOW_FRAME = 45  # milliseconds: with longer frames, a tap's twelve would be much of a game


class Effect(NamedTuple):
    """What came of a press and its release."""

    lines: tuple[frozenset[Line], ...]
    picture: int | None


def is_another(before: Trace, after: Trace, share: float = 0) -> bool:
    """Whether these are different screens. Lines that only join in, as for a shot, make none.

    More than that `share` of the first screen's lines must have stopped.
    """
    lost, gained = before.steady - after.seen, after.steady - before.seen
    return len(lost) > share * len(before.steady) and len(lost | gained) >= _APART


class TracedScreen(Screen):
    def trace(self, plan: Plan = ()) -> Trace | None:
        """Give the lines that run after these moves, unless the script has ended."""
        trial = self.play((*plan, LOOK))
        return trial[-1].answer if len(trial) > len(plan) and not trial[-1].ended else None

    @cached_property
    def lines(self) -> Trace:
        return self.trace() or _NOTHING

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
        plan = Move(place), Move(action, 2, ask="trace"), Move("", 2, ask="trace"), Move(CORNER)
        trial = self.play(plan)
        return Effect(tuple(seen.answer.seen for seen in trial[1:3]), self.picture(plan))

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
        match self.play((*plan, Move(), LOOK))[len(plan) :]:
            case [first, last] if first.picture == last.picture and not last.ended:
                before, after = self.lines, last.answer
                return after.steady <= before.seen and before.steady <= after.seen
        return False

    @property
    def _directions(self) -> list[str]:
        return with_opposites(self.trials.source.keys_to_try)

    @property
    def _any_key_acts(self) -> bool:
        return self.effect(UNUSED_KEY).picture != self.effect("").picture

    @cached_property
    def any_key_leaves(self) -> bool:
        return self._any_key_acts and self.leaves(UNUSED_KEY)

    @cached_property
    def keys(self) -> dict[str, bool]:
        """Map each key that does something of its own here to whether it leaves the screen."""
        if self.any_key_leaves:
            return {"return": True}
        keys = {"space": False} if self._any_key_acts else {}
        effects = {self.effect(UNUSED_KEY)}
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
        moves = [k for k in self._directions[:4] if k in self.trials.source.keys or self.acts(k)]
        if self._is_varied(moves) and not any(map(self.leaves, filter(self.acts, moves))):
            return True
        keys = [key for key, leaves in self.keys.items() if not leaves]
        keys = [k for k in keys if k not in CONFIRMING or not self.leaves(k, k, k)]
        if self._is_varied(keys) or self._is_varied_by_clicks() or self._is_lost_by_waiting():
            return True
        turns = [key for key in moves if not self.keys.get(key)]
        return self._is_varied(turns, SLOWLY)

    def waiting(self, seconds: float) -> list[tuple[Facts, Trace]]:
        """Look at the game now and then, with no input."""
        look = (Move(seconds=_GLANCE, ask="facts"), Move(frames=2, ask="trace"))
        answers = [seen.answer for seen in self.play(look * round(seconds / _GLANCE))]
        return list(zip(answers[::2], answers[1::2], strict=False))

    def _is_lost_by_waiting(self) -> bool:
        """No menu is, whereas a game that is lost at once may have few outcomes."""
        can_tell = self.trials.settings.over and self.is_ready
        return bool(can_tell) and any(facts.is_over for facts, _ in self.waiting(SHORT_WAIT))

    def _is_varied_by_clicks(self) -> bool:
        scores = {score for _, score in self._click_outcomes}
        return len(scores) > 1 or are_many(picture for picture, _ in self._click_outcomes)

    @cached_property
    def _click_outcomes(self) -> list[tuple[int, float]]:
        """List the picture and the score after each play of random clicks that stays here."""
        outcomes: list[tuple[int, float]] = []
        plans = click_plays(self.facts.size) if self.trials.source.clicks and self.facts else ()
        for count, plan in enumerate(plans, 1):
            end = self.play((*plan, LOOK, Move(frames=0, ask="facts")))[len(plan) :]
            if len(end) == 2 and not is_another(self.lines, end[0].answer):
                outcomes.append((end[0].picture, end[1].answer.score))
            if count - len(outcomes) > _MOST_LEAVING:
                break
        return outcomes

    @cached_property
    def follows_mouse(self) -> bool:
        """Whether the picture is another for nearly each place that is pointed at or dragged."""
        if not (self.trials.source.points and self.facts):
            return False
        width, height = self.facts.size
        return are_many(self._dragged(n * width // 7, n * height // 7) for n in range(1, 7))

    def _dragged(self, x: int, y: int) -> int | None:
        """Give the picture during a drag from there, unless that leaves the screen."""
        plan = (*drag(x, y, 9), Move(f"mouse@{x + 9},{y}+mouse1"), Move(CORNER, 2))
        if (after := self.trace(plan)) and not is_another(self.lines, after):
            return self.play((*plan, LOOK))[-3].picture
        return None

    @property
    def responds(self) -> bool:
        """Whether any input makes a difference, without leaving the screen."""
        staying = [key for key, leaves in self.keys.items() if not leaves]
        pictures = {self.effect(key).picture for key in ("", *staying)}
        if len(pictures) > 1 or self.is_played or self.follows_mouse:
            return True
        return len(set(self._click_outcomes)) > 1
