"""A death ends `sprite`'s return, though the episode goes on."""

import mmap

import numpy as np
import pytest

from spriterl.core.interfaces import Game, Outcome
from spriterl.perception.lives.strips import LASTING
from spriterl.rl.rewards import RewardTransform
from spriterl.rl.segments import Ending
from spriterl.run.assembly import build_agent
from spriterl.run.config.config import new_config
from spriterl.run.training.game_copy import GameCopy


class TwoLives(Game):
    """Every step pays 1. The third costs a life, and so does the sixth, where time runs out too."""

    actions, action_names, repeat, frame_rate = 2, ("LEFT", "RIGHT"), 1, 60
    shapes = {"rgb": (32, 32, 3)}  # noqa: RUF012

    def __init__(self):
        self._rng = np.random.default_rng(0)

    def reset(self):
        self.time = 0
        return 0

    def step(self, action):
        self.time += 1
        return Outcome(1.0, 1, False, self.time == 6, died=self.time % 3 == 0)

    def view(self, name):
        return np.zeros(self.shapes["rgb"], np.uint8)


def new_agent():
    settings = {"learner.gamma": 0.5, "agent.curiosity": 0}
    return build_agent(new_config({"game": "battle-city", "agent": "sprite"}, settings), TwoLives())


def new_copy(agent):
    return GameCopy(TwoLives(), agent.explorer(0, np.random.default_rng(0)))


@pytest.mark.parametrize("saved_after", [2, 3, 4])
def test_a_return_stops_at_each_death_wherever_the_run_was_saved(saved_after, monkeypatch):
    first = new_agent()
    before = new_copy(first)
    before.play(saved_after)
    first.update([before.actor.segment()])

    agent = new_agent()
    agent.restore(first.state())
    after = new_copy(agent)
    after.restore(before.state())
    (part,) = after.play(6 - saved_after)
    assert (part.score, part.over) == (6, True)
    agent.update([after.actor.segment()])

    monkeypatch.setattr(agent.learner, "replay_values", lambda _, slots: np.full((7, 2), 100.0))
    agent._rule.transform = RewardTransform()
    found = agent._rule.returns(agent._replay, np.array([0]), 50, lambda_=1.0)
    assert found.returns[::-1].tolist() == [1.75, 1.5, 1, 1.75, 1.5, 1]
    found = agent._rule.returns(agent._replay, np.array([0]), 50, lambda_=0.0)
    assert found.returns[::-1].tolist() == [51, 51, 1, 51, 51, 1]


class ShownLives(TwoLives):
    """It tells of no death, but draws its spare lives. Each of three lasts 20 to 40 steps."""

    def reset(self):
        self.deaths = np.cumsum(self._rng.integers(20, 40, 3))
        return super().reset()

    def step(self, action):
        self.time += 1
        return Outcome(float(self.time == 5), 1, bool(self.time == self.deaths[-1]), False)

    def view(self, name):
        picture = super().view(name)
        for life in range(np.count_nonzero(self.time < self.deaths[:-1])):
            picture[2:6, 2 + 8 * life : 6 + 8 * life] = 255
        return picture


def test_an_agent_learns_to_see_lost_lives_and_its_replica_sees_them_too():
    agent, replica = new_agent(), new_agent()
    copy = GameCopy(ShownLives(), agent.explorer(0, np.random.default_rng(0)))
    watcher = GameCopy(game := ShownLives(), replica.explorer(0, np.random.default_rng(0)))
    copy.play(800)
    agent.update([copy.actor.segment()])
    memory = mmap.mmap(-1, agent.shared_bytes())
    replica.sync(memory, next(agent.publish(memory)))
    watcher.play(1)
    deaths = game.deaths
    watcher.play(deaths[-1] - 2)
    seen = np.flatnonzero(watcher.actor.segment()["endings"] == Ending.DIED)
    assert seen.tolist() == (deaths[:2] + LASTING - 1).tolist()
