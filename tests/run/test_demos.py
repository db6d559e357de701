"""Learning from demonstrations, which here are scripted."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from command_line import outcome, refusal

import spriterl

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "demonstrations.py"))
Vault, guide = EXAMPLE["Vault"], EXAMPLE["guide"]
SHORT = {"encoder.fit_frames": 1000, "agent.epsilon_decisions": 1000}


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    spriterl.record(Vault, folder, policy=guide, episodes=10, progress=False)
    return folder


def test_they_lead_past_what_random_play_never_reaches_and_stay_in_the_run(demos, tmp_path):
    def train(name, frames, **given):
        return spriterl.train(Vault, frames=frames, out=tmp_path / name, settings=SHORT, **given)

    assert max(train("without", 3000, workers=1).scores) == 0
    assert train("whole", 3000, demos=demos, workers=1).score > 0.15
    train("parts", 1000, demos=demos, workers=1)
    spriterl.resume(tmp_path / "parts", frames=3000, env=Vault, workers=1)
    np.testing.assert_equal(outcome(tmp_path / "parts"), outcome(tmp_path / "whole"))


@pytest.mark.parametrize(
    ("agent", "cause"),
    [("sprite", "not of pong"), ("bpro", "bpro cannot learn")],
)
def test_another_games_or_an_agent_that_cannot_use_them_is_refused(agent, cause, demos, tmp_path):
    words = ["train", "pong", "--agent", agent, "--demos", demos, "--out", tmp_path / "run"]
    assert cause in refusal(*words)
    assert not (tmp_path / "run").exists()
