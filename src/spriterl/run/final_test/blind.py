"""Choosing the best blind policy, which is random play or one action held.

It is successive halving (Karnin et al., 2013): all play a little, and the best third play longer.
"""

from collections import Counter
from typing import NamedTuple

from spriterl.run.final_test.budget import Budget
from spriterl.run.final_test.series import Series, SeriesPlayer
from spriterl.run.shards import Policy

_FINALISTS = 3
_MOST_ENTRANTS = 64  # of the actions, evenly spaced. A game has more only by the places of a mouse.
_FINAL_EPISODES = 2  # for each finalist, at least
_SHARE = 1 / 6  # of the test's frames: once for the heats, and once for the final
_SHORTEST_HEAT = 300  # frames, in which a held action can reach something
_SAMPLE = 500  # frames of the bot's play, which show the action that it takes most


class Choice(NamedTuple):
    policy: Policy
    rounds: list[list[Series]]

    @property
    def actions_matter(self) -> bool:
        """Tell if two policies ever saw another picture or got another score from one start."""
        for entrants in self.rounds:
            for episodes in zip(*(series.played for series in entrants), strict=False):
                if len({(repr(one.tape.checks), one.last.score) for one in episodes}) > 1:
                    return True
        return False


def best_blind(player: SeriesPlayer, actions: int, budget: Budget) -> Choice:
    """Random play and the bot's commonest action always reach the final, which has the full cap.

    A short heat may miss a late reward, and a bot that only seems to play is like one of those two.
    """
    sample = Series("bot", "sample", _SAMPLE, frames=0, fewest=1, most=1, limit=0)
    player.play(sample)
    commonest = Counter(sample.played[0].tape.actions or [0]).most_common(1)[0][0]
    seeded: list[Policy] = ["random", commonest]
    entered = range(0, actions, -(-actions // _MOST_ENTRANTS))
    others: list[Policy] = [action for action in entered if action != commonest]
    sizes, rounds, frames = _heats(len(others)), [], _SHARE * budget.frames
    for heat, size in enumerate(sizes):
        each = frames / len(sizes) / size
        shortest = min(_SHORTEST_HEAT, budget.limit / 2 / size)
        cap, most = min(max(each, shortest), budget.cap), max(budget.most // size, 1)
        entrants = [Series(p, f"heat/{heat}", cap, each, 1, most, 0) for p in others[:size]]
        player.play(*entrants)
        others = [series.policy for series in sorted(entrants, key=lambda s: -s.score)]
        rounds.append(entrants)
    each, limit = frames / _FINALISTS, budget.limit / _FINALISTS
    finalists = [
        Series(policy, "final", budget.cap, each, _FINAL_EPISODES, budget.most // 2, limit)
        for policy in [*seeded, *others][:_FINALISTS]
    ]
    player.play(*finalists)
    return Choice(max(finalists, key=lambda series: series.score).policy, [*rounds, finalists])


def _heats(entrants: int) -> list[int]:
    """Give the size of each heat that it takes to leave one entrant."""
    sizes = []
    while entrants > 1:
        sizes.append(entrants)
        entrants //= 3
    return sizes
