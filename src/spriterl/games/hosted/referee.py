"""The rules by which a script's variables give an episode its rewards, deaths and end."""

from collections import deque
from typing import Any

from spriterl.games.hosted.expressions import as_option, opposite
from spriterl.games.hosted.lookup import Scope
from spriterl.games.hosted.messages import Failure, Start
from spriterl.games.hosted.readings import Count, Flag

_MOST_RESETS = 64  # that are remembered between two frames


class Referee:
    """It serves one episode. `gain`, `died` and `restarted` add up until `clear`."""

    def __init__(self, order: Start) -> None:
        self._order = order
        self.score = Count("score", order.score) if order.score else None
        self.lives = Count("lives", order.lives) if order.lives else None
        self.over = Flag(order.over) if order.over else None
        self.ended = False
        self._first, self._frames, self._recounts = 0.0, 0, False
        self._reset: deque[Any] = deque(maxlen=_MOST_RESETS)
        self.clear()

    def clear(self) -> None:
        self.gain, self.died, self.restarted = 0.0, False, False

    def note_reset(self, owner: Any) -> None:
        """Hear that the script has set a variable with the score's name anew, in this owner."""
        self._reset.append(owner)

    def has_numbers(self, scopes: list[Scope]) -> bool:
        """Read the score and the lives, and say whether they exist."""
        counts = [count for count in (self.score, self.lives) if count]
        for count in counts:
            count.read(scopes)
        return all(count.holders for count in counts)

    def is_over(self, scopes: list[Scope]) -> bool:
        return bool(self.over and self.over.read(scopes))

    def objection(self, scopes: list[Scope], when: str) -> Failure | None:
        """Say what keeps an episode from beginning."""
        if self.score and not self.score.holders:
            return Failure("scoreless", self.score.lack(when))
        if self.lives and not self.lives.holders:
            return Failure("refusal", self.lives.lack(when))
        if self._order.over and self.is_over(scopes):
            advice = f"for the opposite, use {as_option('over', opposite(self._order.over))}"
            text = f"game.over, {self._order.over}, was never false {when}; {advice}"
            return Failure("refusal", text)
        return None

    def begin(self) -> None:
        self._first = self.score.value if self.score else 0.0
        self._reset.clear()

    def judge(self, scopes: list[Scope], exited: bool = False) -> None:
        """Take in a frame."""
        self._frames += 1
        self.ended = exited or self.is_over(scopes)
        if self.score:
            self._judge_score(self.score, [] if exited else scopes)
        if self.lives:
            before = self.lives.value
            self.died |= self.lives.read(scopes) < before

    def _judge_score(self, score: Count, scopes: list[Scope]) -> None:
        before, holders = score.value, score.holders
        now = score.read(scopes)
        at_start = min(self._first, 0) <= now <= self._first
        fell = self._first < before and (self._order.restarts or score.moved)
        if (self._was_reset(score) or fell) and at_start:
            now = max(score.left_in(holders, before), before) if fell else before
            self.restarted = True
            self.ended |= not self.over
        self.gain += now - before

    def _was_reset(self, score: Count) -> bool:
        reset = any(owner is score.owner for owner in self._reset)
        self._reset.clear()
        # A script that adds its score up afresh in each frame does so in the first one too.
        self._recounts |= reset and self._frames == 1
        return self._order.end_on_reset and (reset or score.moved) and not self._recounts
