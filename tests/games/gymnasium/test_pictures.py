"""Every form of observation gives the game's newest frame."""

import json
import tracemalloc
from dataclasses import asdict

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Tuple
from gymnasium.wrappers import FrameStackObservation, TransformObservation
from toy_games import Catch, Dot, dot, showing

from spriterl import SpriterlError
from spriterl.games.gymnasium.game import GymGame, GymSettings
from spriterl.games.gymnasium.picture_reader import Reader

ORANGE, GREY = (255, 102, 51), (102, 102, 102)


def game_of(source, **settings):
    return GymGame(GymSettings(name="", **settings), np.random.default_rng(0), source)


def after_five_steps(game):
    game.reset()
    for _ in range(5):
        game.step(0)
    return game.full_picture()


def grey(env):
    return showing(env, lambda picture: picture[..., 1])


class Stack(gymnasium.Wrapper):
    """A user's own, which nothing marks as a stack."""

    def __init__(self, env, size, join, zeros=False):
        super().__init__(env)
        self.size, self.join, self.zeros = size, join, zeros
        self.observation_space = Box(0, 255, self.reset()[0].shape, np.uint8)

    def reset(self, **given):
        first = self.env.reset(**given)[0]
        self.frames = [first * (not self.zeros)] * (self.size - 1) + [first]
        return self.join(self.frames), {}

    def step(self, action):
        frame, *rest = self.env.step(action)
        self.frames = [*self.frames[1:], frame]
        return self.join(self.frames), *rest


JOINS = {
    "first": np.stack,
    "last": lambda frames: np.stack(frames, -1),
    "newest first": lambda frames: np.stack(frames[::-1]),
    "end to end": np.dstack,
    "end to end, first": lambda frames: np.dstack(frames).transpose(2, 0, 1),
}


@pytest.mark.parametrize("size", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("colour", [ORANGE, GREY])
def test_any_stack_gives_its_newest_frame(size, colour):
    def inner():
        return Dot() if colour == ORANGE else grey(Dot())

    envs = {"Gymnasium's": FrameStackObservation(inner(), size)}
    for name, join in JOINS.items():
        envs |= {(name, zeros): Stack(inner(), size, join, zeros) for zeros in (False, True)}
    for name, env in envs.items():
        np.testing.assert_array_equal(after_five_steps(game_of(env)), dot(5, colour), str(name))


@pytest.mark.parametrize("colour", [ORANGE, GREY, (0, 0, 255)])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 0, 1)])
@pytest.mark.parametrize("alpha", [None, np.ones_like, np.sign])
def test_a_single_frame_is_not_taken_for_a_stack(colour, axes, alpha):
    def change(picture):
        drawn = np.sign(picture[..., :1])
        planes = [drawn * np.uint8(colour), *([255 * alpha(drawn)] if alpha else [])]
        return np.dstack(planes).transpose(axes)

    game = game_of(showing(Dot(), change))
    np.testing.assert_array_equal(after_five_steps(game), dot(5, colour))
    assert not game.chosen


def test_a_shape_that_play_does_not_settle_names_its_setting():
    still = showing(Dot(), lambda _: np.dstack([dot(0)[..., 1]] * 4))
    with pytest.raises(SpriterlError, match=r"hwc for one frame or hws for a.*game.picture_layout"):
        game_of(still)
    np.testing.assert_array_equal(
        after_five_steps(game_of(still, picture_layout="hws")), dot(0, GREY)
    )


def test_the_plain_layout_reads_a_stack_of_four_as_the_first_release_did():
    game = game_of(FrameStackObservation(grey(Dot()), 4), picture_layout="plain")
    smear = dot(2, (102, 0, 0)) + dot(3, (0, 102, 0)) + dot(4, (0, 0, 102))
    np.testing.assert_array_equal(after_five_steps(game), smear)


def in_parts(make_space, make):
    env = Dot()
    return TransformObservation(env, make, make_space(env.observation_space, Box(0, 1, (6,))))


FORMS = {
    "signed": lambda: showing(Dot(), lambda p: p / np.float32(127.5) - 1, -1, 1),
    "16 bits": lambda: showing(Dot(), lambda p: p * np.uint16(257), 0, 65535),
    "unbounded bytes": lambda: showing(Dot(), np.float32, -np.inf, np.inf),
    "unbounded fractions": lambda: showing(Dot(), lambda p: p / 255, -np.inf, np.inf),
    "unbounded, signed": lambda: showing(Dot(), lambda p: p / 127.5 - 1, -np.inf, np.inf),
    "dict": lambda: in_parts(
        lambda p, v: Dict(speed=v, eyes=Dict(left=p)),
        lambda p: {"speed": np.zeros(6), "eyes": {"left": p}},
    ),
    "tuple": lambda: in_parts(lambda p, v: Tuple([v, p]), lambda p: (np.zeros(6), p)),
    "stacked dict": lambda: FrameStackObservation(
        in_parts(lambda p, _: Dict(image=p), lambda p: {"image": p}), 4
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_parts_and_ranges_give_the_same_picture_again_from_what_is_stored(form):
    game = game_of(FORMS[form]())
    for one in (game, game_of(FORMS[form](), **game.chosen)):
        np.testing.assert_array_equal(after_five_steps(one), dot(5))
    assert len(game.notes) == len(game.chosen)
    reader = Reader(**json.loads(json.dumps(asdict(game.reader))))
    doubled = dot(0).repeat(2, 0).repeat(2, 1)
    np.testing.assert_array_equal(reader.view(FORMS[form]().reset()[0]), doubled)


def test_two_pictures_or_strange_values_name_the_setting():
    two = in_parts(lambda p, _: Dict(a=p, b=p), lambda p: {"a": 0 * p, "b": p})
    with pytest.raises(SpriterlError, match=r"pictures a, b; set game\.picture_key"):
        game_of(two)
    depth = showing(Dot(), lambda p: p * 4.0 - 20, -np.inf, np.inf)
    with pytest.raises(SpriterlError, match=r"set game\.picture_range='-20,1e\+03'"):
        game_of(depth)
    for game in (game_of(two, picture_key="b"), game_of(depth, picture_range="-20,1e+03")):
        np.testing.assert_array_equal(after_five_steps(game), dot(5))
    with pytest.warns(UserWarning, match="outside 0 to 1, .* picture_range"):
        after_five_steps(game_of(depth, picture_range="0,1"))


def test_a_grid_of_symbols_in_a_game_that_renders_is_not_taken_for_its_picture():
    def symbols(**mode):
        space = Dict(image=Box(0, 255, (7, 7, 3), np.uint8))
        return TransformObservation(Catch(**mode), lambda p: {"image": p[:7, :7]}, space)

    assert game_of(symbols(render_mode="rgb_array")).full_picture().shape == (48, 48, 3)
    with pytest.raises(SpriterlError, match="create it with render_mode='rgb_array'"):
        game_of(symbols())


def test_a_game_renders_once_for_a_moment_that_is_looked_at_and_never_for_another():
    class Counting(gymnasium.Wrapper):
        renderings = 0

        def render(self):
            self.renderings += 1
            return self.env.render()

    env = Counting(Catch("vector", render_mode="rgb_array"))
    game = game_of(env, repeat=2)
    env.renderings = 0
    after_five_steps(game), game.view("rgb"), game.view("palette")
    assert env.renderings == 1


@pytest.mark.parametrize("look", ["grey", "channels-first", "float"])
def test_a_large_picture_is_shrunk_with_no_copy_of_its_own_size(look):
    game, env = game_of(Catch, **{"args.look": look, "args.zoom": 21}), Catch(look, 21)
    observation = env.reset(seed=0)[0]
    tracemalloc.start()
    view = game.reader.view(observation)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = env.render()[::4, ::4, [1, 1, 1] if look == "grey" else [0, 1, 2]]
    np.testing.assert_array_equal(view[:, :252], expected)
    assert peak < observation.nbytes
