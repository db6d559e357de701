"""A series is the episodes of one policy, played until there are enough."""

from dataclasses import dataclass, field
from statistics import fmean

from spriterl.run.rollout import OnCrash, Trajectory
from spriterl.run.shards import Order, Policy, Shards
from spriterl.system.progress import Bar


@dataclass
class Series:
    """It spends its `frames` on up to `most` episodes, and up to its `limit` to have `fewest`."""

    policy: Policy
    name: str
    """Series of one name meet the same starts of the game."""
    cap: float
    frames: float
    fewest: int
    most: int
    limit: float
    played: list[Trajectory] = field(default_factory=list)

    @property
    def scores(self) -> list[float]:
        return [one.last.score for one in self.played]

    @property
    def score(self) -> float:
        return fmean(self.scores)

    @property
    def cut(self) -> int:
        """This counts the episodes that were still going at the cap."""
        return sum(not one.ended for one in self.played)

    def wanted(self) -> int:
        """Give the episodes to order next. Until some are played, each may last to the cap."""
        done = len(self.played)
        length = max(fmean(one.last.frames for one in self.played), 1) if done else self.cap
        affordable = max(self.frames / length, min(self.fewest, self.limit / length), 1)
        total = int(min(affordable, self.most, max(3 * done, self.fewest)))
        return max(total - done, 0)


class SeriesPlayer:
    """This plays several series side by side, on `count` shards."""

    def __init__(self, shards: Shards, count: int, on_crash: OnCrash, bar: Bar) -> None:
        self._shards, self._count, self._on_crash, self._bar = shards, count, on_crash, bar

    @property
    def frames(self) -> int:
        return self._shards.frames

    def play(self, *several: Series) -> None:
        while wanted := [(s, len(s.played) + n) for s in several for n in range(s.wanted())]:
            orders = [
                Order(place % self._count, series.policy, series.cap, f"{series.name}/{n}")
                for place, (series, n) in enumerate(wanted)
            ]
            played = self._shards.play(orders, self._on_crash, self._show)
            for (series, _), trajectory in zip(wanted, played, strict=True):
                series.played.append(trajectory)

    def _show(self, _: list[Trajectory]) -> None:
        self._bar.total = max(self._bar.total, self.frames)
        self._bar.update(self.frames, self.frames)
