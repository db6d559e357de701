"""What every kind of game must do."""

from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pytest
import toy_games

from spriterl.games.port import Port
from spriterl.run.assembly import build_game
from spriterl.run.config.config import new_config

SCRIPT = Path(toy_games.__file__).with_name("toy_script.py")
KNOWN = {"keys": "left,right", "mouse": 0, "start": "", "fps": 15, "size": "64x48", "folder": "."}
KNOWN |= {"frame_end": "flip", "fall": "penalty", "score": "score"}
HOSTED = {"keys": "left,right", "mouse": 0, "start": "", "fps": 60, "repeat": 4, "fall": "penalty"}
PAGE = {"size": "300x200", "picture": "canvas", "captions": 0, "webgl": True, "shrink": "skip"}
PAGE |= {"score": "score", "hang_seconds": 30}
CONSOLE = {"size": "320x224", "state": "Level1", "score": "reward"}
GAMES = {
    "atari": {"name": "asterix", "max_frames": 402},
    "battle-city": {"name": "battle-city", "interference": 3, "repeat": 7},
    "gymnasium": {"name": "gym:toy_games:Catch-v0", "repeat": 3, "args.zoom": 7},
    "pygame": {"name": f"pygame:{SCRIPT}", "repeat": 4, **KNOWN},
    "web": {
        "name": f"web:{SCRIPT.with_name('toy_page.html')}",
        "over": "y > 190",
        **HOSTED,
        **PAGE,
    },
    "retro": {"name": "retro:Airstriker-Genesis-v0", "max_frames": 42, **HOSTED, **CONSOLE},
}


pytestmark = pytest.mark.filterwarnings("ignore:an episode was cut")


@pytest.fixture(scope="module", params=GAMES)
def config(request):
    """One page stays open throughout, so that the tests share its browser."""
    if request.param == "retro":
        pytest.importorskip("stable_retro", reason="it has no wheels for Windows")
    config = new_config({"game": GAMES[request.param], "agent": "random"})
    with ExitStack() as stack:
        if request.param == "web":
            stack.enter_context(closing(build_game(config, "train"))).reset()
        yield config


@pytest.fixture
def build(config):
    with ExitStack() as stack:
        yield lambda seed=0: stack.enter_context(closing(build_game(config, "train", seed)))


def steps(game):
    """Play one episode of fixed actions, and yield each outcome."""
    actions = np.random.default_rng(0)
    game.reset()
    for _ in range(1000):
        outcome = game.step(int(actions.integers(game.actions)))
        yield outcome
        if outcome.terminated or outcome.truncated:
            return
    pytest.fail("the episode never ended")


def episode(game):
    return [(outcome, game.view("rgb").tobytes()) for outcome in steps(game)]


def test_each_view_has_its_shape_and_type(build):
    game = build()
    assert {"rgb", "palette"} <= game.shapes.keys()
    for _ in steps(game):
        for name, shape in game.shapes.items():
            view = game.view(name)
            assert (view.shape, view.dtype) == (shape, np.int16 if name == "objects" else np.uint8)
    assert game.full_picture().shape[2] == 3


def test_outcomes_are_well_formed_and_every_action_has_its_own_name(build):
    game = build()
    *held, last = outcomes = list(steps(game))
    assert {outcome.frames for outcome in held} == {game.repeat}
    assert 1 <= last.frames <= game.repeat and last.terminated != last.truncated
    for outcome in outcomes:
        assert np.isfinite(outcome.reward) and type(outcome.frames) is int
        assert type(outcome.terminated) is type(outcome.truncated) is bool
    assert len(set(game.action_names)) == game.actions and game.frame_rate > 0
    assert len(game.action_keys) in (0, game.actions)


def test_a_state_decides_the_next_episode_in_any_copy(build):
    game, other = build(), build(seed=1)
    first = episode(game)
    state = {key: array.copy() for key, array in game.state().items()}
    second = episode(game)
    assert second != first
    for copy in (game, other):
        copy.restore(state)
        assert episode(copy) == second


@pytest.mark.filterwarnings("error", "ignore:an episode was cut")
def test_closing_twice_is_harmless_and_leaves_another_copy_playing(build):
    game, other = build(), build()
    expected = episode(game)
    game.close()
    game.close()
    assert episode(other) == expected


def test_the_port_survives_json_and_turns_the_games_picture_into_its_views(build):
    game = build()
    port = Port.of(game)
    again = Port.model_validate_json(port.model_dump_json())
    assert again.model_dump_json() == port.model_dump_json()
    assert (again.actions, again.shapes, again.repeat) == (game.actions, game.shapes, game.repeat)
    assert [*map(again.own, range(game.actions))] == [*map(port.own, range(game.actions))]
    next(steps(game))
    for name in ("rgb", "palette"):
        np.testing.assert_array_equal(again.view(game.full_picture(), name), game.view(name))
