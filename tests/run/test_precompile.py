import psutil
import pytest
from command_line import SHORT

import spriterl
from spriterl.agents.sprite import feature_ids, passes
from spriterl.perception import records
from spriterl.perception.finder import pieces, tracker
from spriterl.run import precompile
from spriterl.run.config.config import new_config

KERNELS = (
    pieces.find_detections,
    tracker._track_and_sort,
    records.record,
    records.with_scenery,
    feature_ids.feature_ids,
    passes.forward,
    passes.update,
)


def started(monkeypatch, agent="sprite", cold=True, cores=2):
    """The new processes inside `precompiling`, which must all have gone after it."""
    monkeypatch.setattr(precompile, "cpu_count", lambda: cores)
    monkeypatch.setattr(precompile, "awaits_caching", lambda _: cold)
    before = set(psutil.Process().children())
    with precompile.precompiling(new_config({"game": "pong", "agent": agent}), training=True):
        children = set(psutil.Process().children()) - before
    assert not any(child.is_running() for child in children)
    return len(children)


def test_a_first_run_starts_a_second_process_and_ends_it(monkeypatch):
    assert started(monkeypatch) == 1


@pytest.mark.parametrize("case", [{"cold": False}, {"cores": 1}, {"agent": "bpro"}])
def test_none_starts_where_it_would_not_help(monkeypatch, case):
    assert started(monkeypatch, **case) == 0


def test_the_blank_picture_compiles_kernels_for_the_types_that_a_run_uses(tmp_path):
    spriterl.train("pong", frames=1500, settings=SHORT, out=tmp_path / "run", progress=False)
    used = [kernel.signatures for kernel in KERNELS]
    precompile.call_kernels(users_game=True, learns=True)
    assert all(used) and [kernel.signatures for kernel in KERNELS] == used
