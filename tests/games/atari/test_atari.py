import ale_py
import numpy as np
import pytest
from ale_py import ALEInterface
from gymnasium.utils.env_checker import check_env

import spriterl
from spriterl.core.state import pack
from spriterl.games import kinds as games
from spriterl.games.atari import roms
from spriterl.games.atari.game import ScoreCounter
from spriterl.run.assembly import build_game
from spriterl.run.config import catalogue
from spriterl.run.config.config import new_config


def game_of(name, protocol="ale2018", seed=0, **settings):
    config = new_config({"game": name, "protocol": protocol, "seed": seed}, {"game": settings})
    return build_game(config, "train")


def emulator(name, **flags):
    ale = ALEInterface()
    ale.setFloat("repeat_action_probability", 0)
    for flag, value in flags.items():
        ale.setBool(flag, value)
    ale.loadROM(roms.path(name))
    ale.reset_game()
    return ale


def trace(game, steps=60):
    """The start of an episode, under a fixed list of actions."""
    seen = [game.reset()]
    for action in np.random.default_rng(0).integers(game.actions, size=steps):
        seen.append((game.step(action), game.view("palette").tobytes()))
    return seen


@pytest.mark.parametrize("name", roms.supported())
def test_every_game_plays_and_shows_the_colours_that_ale_shows(name):
    game = game_of(name, actions="minimal")
    trace(game, steps=12)
    screen, rgb = game.view("palette").copy(), game.view("rgb")
    assert (screen.shape, rgb.shape) == (game.shapes["palette"], game.shapes["rgb"])
    even = screen % 2 == 0  # ALE draws an odd byte in grey; we keep its colour
    assert np.array_equal(rgb[even], game._ale.getScreenRGB()[even])


@pytest.mark.parametrize("name", ["asterix", "asteroids", "ms_pacman", "king_kong"])
def test_one_blend_a_decision_equals_ales_colour_averaging(name):
    game, ale = game_of(name, "ale2013"), emulator(name, color_averaging=True)
    game.reset()
    blended = 0
    for action in np.random.default_rng(0).integers(18, size=120).tolist():
        outcome = game.step(action)
        assert outcome.reward == sum(ale.act(action) for _ in range(5))
        assert np.array_equal(game.view("palette"), ale.getScreen())
        blended += not np.array_equal(game._ale.getScreen(), ale.getScreen())
    assert blended > 20


def test_the_protocols_differ_in_actions_and_randomness():
    def differs(protocol):
        return trace(game_of("pong", protocol, seed=1)) != trace(game_of("pong", protocol, seed=2))

    assert [game_of("pong", p).actions for p in catalogue.protocols_of("pong")] == [18, 6, 18, 6, 6]
    assert [differs(p) for p in catalogue.protocols_of("pong")] == [False, True, True, True, True]
    assert game_of("skiing").actions == 9


def test_an_ale2016_episode_starts_with_1_to_24_no_op_decisions():
    game = game_of("pong", "ale2016")
    assert {game.reset() for _ in range(130)} == set(range(5, 121, 5))


def test_the_cap_truncates_on_its_exact_frame():
    game = game_of("pong", max_frames=12)
    game.reset()
    assert [game.step(0)[1:4] for _ in range(3)] == [(5, False, False)] * 2 + [(2, False, True)]


def test_an_episode_ends_with_the_last_life_and_not_the_first():
    game = game_of("breakout")
    game.reset()
    while not (outcome := game.step(1)).terminated:
        assert not outcome.truncated
    assert game._ale.lives() == 0


@pytest.mark.parametrize("protocol", catalogue.protocols_of("pong"))
def test_a_restored_game_plays_the_same_next_episode(protocol):
    game, twin = game_of("seaquest", protocol), game_of("seaquest", protocol, seed=9)
    trace(game)
    twin.restore(game.state())
    assert trace(twin) == trace(game)


def test_the_bare_step_of_the_benchmark_plays_the_same_frames():
    game, twin = game_of("seaquest"), game_of("seaquest")
    trace(game)
    twin.reset()
    for action in np.random.default_rng(0).integers(18, size=60):
        twin.bare_step(action)
    assert np.array_equal(twin.view("palette"), game.view("palette"))


def test_a_state_from_another_ale_version_is_reseeded_with_a_warning():
    game = game_of("pong")
    state = game.state() | {"version": pack("0.1"), "emulator": np.zeros(9, np.uint8)}
    with pytest.warns(UserWarning, match=f"0.1.*{ale_py.__version__}.*reseeded"):
        game.restore(state)
    assert trace(game) != trace(game_of("pong"))


@pytest.mark.parametrize("game", ["pong", "battle-city"])
def test_make_env_passes_gymnasiums_checks(game):
    env = spriterl.make_env(game, render_mode="rgb_array")
    check_env(env, skip_render_check=True)
    assert env.render().shape == (*env.observation_space.shape[:2], 3)
    with pytest.raises(spriterl.SpriterlError, match="not one of 0 to"):
        env.step(-1)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        *((typed, "ms_pacman") for typed in ["MsPacman", "Ms. Pac-Man", " MS PACMAN "]),
        *((typed, "ms_pacman") for typed in ["ALE/MsPacman-v5", "MsPacmanNoFrameskip-v4"]),
        ("Q*bert", "qbert"),
        ("H.E.R.O.", "hero"),
        ("Montezuma’s Revenge", "montezuma_revenge"),
        ("Up and Down", "up_n_down"),
        ("pitfall2.bin", "pitfall2"),
        ("BattleCity", "battle-city"),
    ],
)
def test_a_game_is_found_in_any_usual_spelling(typed, name):
    assert games.game_name(typed) == name


@pytest.mark.parametrize(
    ("name", "digits", "reward"),
    [("asterix", {0x5E: 0x99, 0x5F: 0x99, 0x60: 0x50}, 50), ("king_kong", {2: 0x99, 3: 0x90}, 25)],
    ids=["six digits", "four digits"],
)
def test_a_score_that_rolls_over_gives_the_true_reward(name, digits, reward):
    game, rng = game_of(name, "dopamine"), np.random.default_rng(0)
    game.reset()
    for _ in range(20):
        game.step(0)
    for address, value in digits.items():
        game._ale.setRAM(address, value)
    game.step(0)  # this pays for the change
    while not (outcome := game.step(int(rng.integers(game.actions)))).reward:
        assert not outcome.terminated
    assert outcome.reward == reward


@pytest.mark.parametrize(
    ("name", "digits"),
    [("flag_capture", 2), ("breakout", 3), ("tutankham", 4), ("mr_do", 5), ("solaris", 7)],
)
def test_a_counter_of_any_length_rolls_over_again_and_again(name, digits):
    counter, full = ScoreCounter(name), 10**digits - 1
    changes = [full, -full, full, 4 - full]
    assert [counter.reward(change) for change in changes] == [full, 1, full, 5]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("skiing", [-2, -9500]),
        ("private_eye", [9900, -9900]),
        ("journey_escape", [9900, -9900]),
        ("pitfall", [8000, -8000]),
        ("crossbow", [900, -900, 19_900, -9900]),
        ("boxing", [-90, -9]),
    ],
)
def test_a_real_penalty_is_left_as_it_is(name, changes):
    counter = ScoreCounter(name)
    assert [counter.reward(change) for change in changes] == changes


@pytest.mark.parametrize("variant", [{"mode": 8}, {"difficulty": 1}])
def test_a_variant_plays_as_it_does_in_ales_own_environment(variant):
    game = game_of("breakout", sticky=0, **{key: str(value) for key, value in variant.items()})
    theirs = ale_py.AtariEnv(
        "breakout", frameskip=5, repeat_action_probability=0, full_action_space=True, **variant
    )
    game.reset()
    theirs.reset()
    for action in np.random.default_rng(0).integers(18, size=30).tolist():
        game.step(action)
        np.testing.assert_array_equal(game.view("rgb"), theirs.step(action)[0])
    assert game._ale.getRAM().tolist() == theirs.ale.getRAM().tolist()


@pytest.mark.parametrize(
    ("settings", "listed"),
    [
        ({"mode": 1}, "breakout's modes: 0, 4, 8, 12, "),
        ({"mode": "hard"}, "breakout's modes: 0, 4, 8, 12, "),
        ({"difficulty": -1}, "breakout's difficulties: 0, 1$"),
    ],
)
def test_a_variant_that_the_game_lacks_is_refused_with_those_that_it_has(settings, listed):
    with pytest.raises(spriterl.SpriterlError, match=listed):
        new_config({"game": "breakout"}, {"game": settings})
