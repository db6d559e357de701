"""The deep agents through the command line."""

import functools
import subprocess
import sys

import numpy as np
import pytest
from command_line import document, outcome, refusal
from PIL import Image

import spriterl
from spriterl.agents.deep.replay_buffer import ReplayBuffer
from spriterl.run.storage import checkpoint

SHORT = {"agent.learn_after": 150, "agent.learn_every": 25, "agent.batch": 8, "agent.replay": 1000}
SHORT |= {"learner.target_every": 3, "agent.epsilon_decisions": 250, "game.repeat": 4}
FIT = {"encoder.fit_frames": 300}
CODED = FIT | {"encoder.fit_updates": 10}
AOD = {"agent.iteration": 100, "agent.filter_iterations": 5, "agent.states": 40}
OWN = {"opt": {}, "image": FIT, "dqn": FIT, "image-ae": CODED, "aod": CODED | AOD}


def train(name, out, count, game="battle-city", **settings):
    settings = SHORT | OWN[name] | settings
    spriterl.train(game, name, episodes=count, out=out, settings=settings, progress=False)
    return out


@pytest.fixture(scope="module", autouse=True)
def quartered_replay():
    """An episode has a quarter of its usual decisions, so the replay and its chunks shrink too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("spriterl.agents.deep.replay_buffer.CHUNK", 250)
        patch.setattr(
            "spriterl.agents.deep.replay_agent.ReplayBuffer",
            lambda n, size: ReplayBuffer(n // 4, size),
        )
        yield


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Five episodes: long enough to seal a chunk of the replay and to forget it again."""
    return functools.cache(lambda name: train(name, tmp_path_factory.mktemp(name), 5))


@pytest.mark.parametrize("name", OWN)
def test_a_resumed_run_equals_an_unbroken_one_to_the_last_bit(run, name, tmp_path):
    train(name, tmp_path, 3)
    document("resume", tmp_path, "--episodes", 5)
    np.testing.assert_equal(outcome(tmp_path), outcome(run(name)))
    assert len(list((tmp_path / "replay").iterdir())) == 1


@pytest.mark.parametrize("name", OWN)
def test_one_seed_gives_one_evaluation_and_watch_films_it(run, name, tmp_path):
    first, again = (document("eval", run(name), "--episodes", 1) for _ in range(2))
    assert first["scores"] == again["scores"]
    document("watch", run(name), "--seconds", 2, "--out", tmp_path / "play.gif")
    assert Image.open(tmp_path / "play.gif").n_frames > 5


def test_aod_drops_classes_until_its_last_filtering_and_draws_that_one(tmp_path):
    printed = {"agent.relevance": "moves", "encoder.proposals": "foreground"}
    folder = train("aod", tmp_path, 5, **printed)
    state = checkpoint.load(folder, replay=False)
    assert state["agent/classes/decisions"] == 500
    scores, kept = state["agent/classes/scores"], state["agent/classes/kept"]
    assert 0 < kept.sum() < 20 and scores[kept].min() > scores[~kept].max()
    pixels = np.array(Image.open(folder / "classes.png").convert("RGB"))
    colours = (217, 72, 15), (173, 181, 189)
    orange, grey = ((pixels == colour).all(2).sum(1).max() for colour in colours)  # longest bars
    # The axis hides up to two pixels of a bar, and its end is rounded.
    assert grey == pytest.approx(orange * scores[~kept].max() / scores.max(), abs=3)


def test_a_report_has_the_papers_figures(run, tmp_path):
    document("report", run("aod"), run("opt"), "--out", tmp_path)
    assert (tmp_path / "figures/conditions.png").exists()
    assert (tmp_path / "figures/classes.png").read_bytes() == (
        run("aod") / "classes.png"
    ).read_bytes()


def test_the_paper_preset_stores_300_boxes_a_frame_and_trains_on_atari(tmp_path):
    short = {"game.max_frames": 440, "agent.iteration": 100, "agent.learn_after": 100}
    train("aod", tmp_path, 1, "pong", preset="paper", **short)
    state = checkpoint.load(tmp_path, replay=True)
    steps = state["agent/replay/counts"][2]
    assert len(state["agent/replay/unsealed"]) // steps // (2 + 147) == 300
    assert state["agent/learner/updates"] > 0


def test_bench_runs_aod_through_an_iteration():
    settings = SHORT | OWN["aod"]
    flags = [flag for key, value in settings.items() for flag in ("--set", f"{key}={value}")]
    result = document("bench", "battle-city", "--agent=aod", "--frames=1", "--warm-up=1", *flags)
    assert result["games"][0]["warm_up_frames"] == 1000


def test_the_distance_between_values_is_the_offset_that_was_put_between_them(run, tmp_path):
    train("opt", tmp_path, 1, **{"game.interference": 3})
    state = checkpoint.load(run("opt"), replay=True)
    state["agent/learner/network/output.bias"] += 0.25
    checkpoint.save(tmp_path, state)
    result = document("distance", tmp_path, run("opt"), "--episodes", 1)
    assert result["distance"] == pytest.approx(0.25, abs=1e-5)
    assert result["same_action"] > 0.99
    for weights in ("bias", "weight"):  # its best action becomes its worst
        state[f"agent/learner/network/output.{weights}"] *= -1
    checkpoint.save(tmp_path, state)
    assert document("distance", tmp_path, run("opt"), "--episodes", 1)["same_action"] == 0
    assert document("distance", run("aod"), run("opt"), "--episodes", 1)["distance"] > 0


def test_the_distance_needs_a_deep_run_and_a_run_of_opt_on_the_same_map(run, tmp_path):
    spriterl.train("battle-city", "random", episodes=1, out=tmp_path / "random", progress=False)
    other_map = train("opt", tmp_path / "map", 1, **{"game.map": 2})
    assert "must be one of opt" in refusal("distance", run("opt"), run("aod"))
    assert "random has no Q-network" in refusal("distance", tmp_path / "random", run("opt"))
    assert "differ in game.map" in refusal("distance", run("aod"), other_map)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("pong --agent opt", "aod"),
        ("battle-city --agent aod --set encoder.classes=0", "at least 2 and at most 128"),
        ("battle-city --agent opt --set learner.kernels=3,3", "one number for each layer"),
        ("battle-city --agent opt --set learner.kernels=3,0,1,1", "learner.kernels"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_what_can(words, message, tmp_path):
    assert message in refusal("train", *words.split(), "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_without_pytorch_the_message_names_the_extra(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from spriterl.cli.main import main; main()"
    words = ["train", "battle-city", "--agent", "aod", "--out", tmp_path]
    result = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert result.returncode == 2 and "'deep' extra" in result.stderr
