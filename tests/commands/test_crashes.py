"""A crash is a finding."""

import pytest
from command_line import episodes
from toy_games import Catch

import spriterl
from spriterl.storage import episodes as kept


class Fragile(Catch):
    """It breaks in one way at each edge."""

    def step(self, action):
        if self.x + action < 0 and self.time > 8:
            raise IndexError("off the left")
        if self.x + action > 6 and self.time > 8:
            raise KeyError("off the right")
        return super().step(action)


@pytest.mark.parametrize(
    ("agent", "settings", "workers"),
    [("basic", {}, 1), ("random", {}, 1), ("sprite", {"encoder.fit_frames": 5}, 2)],
    ids=["in fitting", "in training", "in a worker"],
)
def test_a_crash_stops_the_run_with_the_users_exception_and_is_kept(
    agent, settings, workers, tmp_path
):
    with pytest.raises(LookupError, match="off the") as raised:
        spriterl.train(Fragile, agent, out=tmp_path, settings=settings, workers=workers)
    (file,) = kept.files(tmp_path / "crashes")
    tape, label = kept.read(file)
    assert len(tape["actions"]) == 10 and "in step" in label.crash
    assert "spriterl" not in label.crash.replace(__file__, "")
    assert f"spriterl replay {file}" in raised.value.__notes__[0]
    assert workers == 1 or str(raised.value.__cause__) == label.crash


@pytest.mark.parametrize("agent", ["basic", "sprite"])
def test_training_goes_on_if_asked_and_lists_each_crash_once(agent, tmp_path):
    settings = {"game.on_crash": "continue"}
    run = spriterl.train(Fragile, agent, episodes=300, out=tmp_path, settings=settings)
    causes = sorted(crash["cause"] for crash in run.crashes)
    assert causes == ["IndexError: off the left", "KeyError: 'off the right'"]
    assert len(episodes(tmp_path)) == 301
