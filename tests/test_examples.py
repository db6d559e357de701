"""The examples, on small budgets."""

import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("name", "budget", "leaves"),
    [
        ("own_game", "2000", "runs/catch/play.gif"),
        ("bpro_learner", "1", "episode 1: "),
        ("ppo_on_objects", "1024", "total_timesteps | 1024"),
    ],
)
def test_an_example_runs(name, budget, leaves, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, budget])
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    assert leaves in capsys.readouterr().out
