"""Checkpoints in mid-episode."""

import itertools
import random

import numpy as np
import pytest
from command_line import document, outcome
from toy_games import Catch

import spriterl

ENDLESS = {
    "test.episodes": 0,
    "game.args.fault": "endless",
    "game.max_frames": "1B",
    "encoder.fit_frames": 100,
}
DEEP = {
    "agent.epsilon_decisions": 9,
    "agent.learn_after": 1100,
    "agent.learn_every": 200,
}


@pytest.mark.filterwarnings("ignore:no episode has ended")
@pytest.mark.parametrize(
    ("agent", "settings"),
    [
        ("bprost", {}),
        ("sprite", {"agent.epsilon_decisions": 500}),
        ("sprite", {"learner.name": "sarsa"}),
        ("dqn", DEEP),
    ],
)
def test_an_endless_game_stops_near_its_budget_and_resumes_exactly(agent, settings, tmp_path):
    for name, frames in (("whole", 600), ("parts", 100)):
        given = {"frames": frames, "out": tmp_path / name, "settings": ENDLESS | settings}
        run = spriterl.train("gym:toy_games:Catch-v0", agent, **given, progress=False)
        assert 1000 <= run.frames - frames < 1250 and run.episodes == 0
    document("resume", tmp_path / "parts", "--frames=600")
    np.testing.assert_equal(outcome(tmp_path / "parts"), outcome(tmp_path / "whole"))


def test_a_game_that_does_not_repeat_itself_is_named_and_trains_on(tmp_path):
    seeds = itertools.count()

    class Lawless(Catch):
        def reset(self, *, seed=None, options=None):
            return super().reset(seed=next(seeds))

    with pytest.warns(UserWarning, match="no episode has ended"):
        spriterl.train(Lawless, "basic", frames=1, out=tmp_path, settings=ENDLESS, progress=False)
    with pytest.warns(UserWarning, match="does not repeat itself|no episode") as warned:
        assert spriterl.resume(tmp_path, frames=50, env=Lawless, progress=False).frames == 1050
    assert "does not repeat itself" in str(warned[0].message)


class Twinkling(Catch):
    """Drawing it takes from `random`, and moves a star on."""

    def reset(self, *, seed=None, options=None):
        self.drawn = 0
        return super().reset(seed=seed)

    drawn = 0

    def render(self):
        picture, self.drawn = super().render(), self.drawn + 1
        picture[random.randrange(40), self.drawn % 48] = 255
        return picture


def test_saving_and_resuming_change_nothing_where_drawing_changes_the_game(tmp_path, monkeypatch):
    monkeypatch.setattr("spriterl.run.training.trainer._SAVING_SHARE", 0.5)
    fixed = {
        "game.args.look": "vector",
        "game.args.render_mode": "rgb_array",
        "encoder.fit_frames": 100,
    }
    for name, count, seconds in (("whole", 150, 1000), ("parts", 100, 0)):
        settings = fixed | {"checkpoint.seconds": seconds, "agent.epsilon_decisions": 500}
        spriterl.train(Twinkling, episodes=count, out=tmp_path / name, settings=settings, workers=1)
    spriterl.resume(tmp_path / "parts", episodes=150, env=Twinkling, workers=1)
    np.testing.assert_equal(outcome(tmp_path / "parts"), outcome(tmp_path / "whole"))
