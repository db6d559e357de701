import pytest

from spriterl.rl.head_start import HeadStart
from spriterl.rl.rewards import RewardStatistics


@pytest.mark.parametrize(
    ("decisions", "won", "lost", "ratio"),
    [
        (1000, 30, 10, 4),  # as good as before, and the replay is nearly empty
        (25_000, 750, 250, 10),  # the replay is half full
        (80_000, 2400, 800, 20),
        (1000, 20, 20, 10),  # half of the rewards' signs have gone
        (1000, 0, 40, 20),
    ],
)
def test_the_replay_ratio_grows_with_the_replay_and_with_lost_rewards(decisions, won, lost, ratio):
    first, resumed = HeadStart(), HeadStart()
    first.begin(RewardStatistics(100_000, won=3000, lost=1000))
    resumed.restore(first.state())
    now = RewardStatistics(100_000 + decisions, won=3000 + won, lost=1000 + lost)
    assert resumed.replay_ratio(20, 50_000, now) == ratio
    assert HeadStart().replay_ratio(20, 50_000, now) == 20
