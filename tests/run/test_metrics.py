"""What the learner reports as it trains."""

import csv

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import spriterl

CATCH = "gym:toy_games:Catch-v0"


def rows(folder):
    return list(csv.DictReader((folder / "metrics.csv").read_text().splitlines()))


def test_metrics_reach_the_folder_and_tensorboard_and_show_the_learning(tmp_path):
    settings = {"log.tensorboard": True, "agent.epsilon_decisions": 6000}
    spriterl.train(CATCH, frames=8000, out=tmp_path, settings=settings)
    first, *_, last = logged = rows(tmp_path)
    assert list(first) == ["frames", "loss", "td_error", "q", "epsilon"]
    assert [int(row["frames"]) // 2500 for row in logged] == [1, 2, 3]
    assert float(first["epsilon"]) > 0.5 and float(last["epsilon"]) == 0.005
    assert float(first["q"]) < float(last["q"]) < 1.2  # a catch pays 1
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    for name in ("loss", "td_error", "q", "epsilon"):
        assert [event.step for event in events.Scalars(name)] == [int(r["frames"]) for r in logged]


def test_a_resume_drops_the_rows_from_after_its_checkpoint(tmp_path):
    spriterl.train(CATCH, "basic", frames=3000, out=tmp_path)
    with (tmp_path / "metrics.csv").open("a") as file:
        file.write("5000,1,1,1,1\n75")
    spriterl.resume(tmp_path, frames=5500)
    assert [(row["frames"], row["epsilon"]) for row in rows(tmp_path)] == [
        ("2500", "0.05"),
        ("5000", "0.05"),
    ]
