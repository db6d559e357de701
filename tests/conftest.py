import functools
import gc
import os
import weakref
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import settings

import spriterl
from spriterl.games.atari.game import Atari

gc.set_threshold(100_000)  # Numba makes millions of objects as it compiles
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The slow files start first. One process compiles most kernels for the stored runs, while the
# other takes the files that need few.
FIRST = ["test_stored_runs", "test_running", "test_atari", "test_deep_q", "test_runs"]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(FIRST)))


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """What the tests name is not trusted afterwards."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session")
def real_screens():
    """Screens of random play, every `every` decisions, and their commonest colours."""

    @functools.cache
    def screens(game, count=12, every=25):
        env = spriterl.make_env(game)
        rng = np.random.default_rng(0)
        env.reset(seed=0)
        seen = []
        while len(seen) < count * every:
            screen, _, terminated, truncated, _ = env.step(rng.integers(env.action_space.n))
            seen.append(screen)
            if terminated or truncated:
                env.reset()
        return seen[every - 1 :: every], np.median(seen[::5], axis=0).astype(np.uint8)

    return screens


@pytest.fixture(scope="session")
def recycling_load():
    """Loading a ROM takes longer than most tests play. So a freed emulator serves the next game."""
    load, free, first_states = Atari._load, defaultdict(list), {}

    def recycled(game, seed):
        given = game._settings
        kind = given.name, given.sticky, given.mode, given.difficulty
        if free[kind] and (kind, seed) in first_states:
            (ale := free[kind].pop()).restoreState(first_states[kind, seed])
        else:
            ale = load(game, seed)
            first_states[kind, seed] = ale.cloneState(include_rng=True)
        weakref.finalize(game, free[kind].append, ale)
        del free[kind][:-10]
        return ale

    return recycled


@pytest.fixture(autouse=True)
def frugal(request, monkeypatch, recycling_load):
    """Workers start only where a test asks, and pictures and blind play only where one looks."""
    monkeypatch.setattr("spriterl.run.training.pacing.cpu_count", lambda: 1)
    monkeypatch.setattr("spriterl.run.precompile.cpu_count", lambda: 1)
    monkeypatch.setattr("os.fsync", lambda _: None)
    if request.path.parent.name != "atari":
        monkeypatch.setattr(Atari, "_load", recycling_load)
    if request.path.stem not in ("test_cli", "test_curve"):
        monkeypatch.setattr("spriterl.analysis.reports.curve.save_curve", lambda *_: None)
    if request.path.stem not in ("test_conditions", "test_crashes", "test_small_pictures"):
        monkeypatch.setattr("spriterl.analysis.run_output.first_look", lambda *_: None)
    if request.path.stem not in ("test_verdict", "test_workers"):
        monkeypatch.setattr("spriterl.run.final_test.play._has_verdict", lambda _: False)
