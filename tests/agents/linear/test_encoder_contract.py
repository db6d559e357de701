"""What every encoder of `make_encoder` promises, and every linear agent."""

import copy
import functools

import numpy as np
import pytest
from command_line import document, episodes, refusal

import spriterl
from spriterl import SpriterlError
from spriterl.run.config import catalogue
from spriterl.run.storage import checkpoint

each_encoder = pytest.mark.parametrize("name", list(catalogue.encoders()))


def unfitted(name):
    settings = {} if name == "blob-prost" else {"fit_frames": 1500}
    return spriterl.make_encoder(name, settings=settings)


@functools.cache
def fitted(name):
    return unfitted(name).fit("asterix")


def encoded(encoder, screens):
    encoder.reset()
    return [(encoder.encode(screen), encoder.values()) for screen in screens]


@each_encoder
def test_indices_are_distinct_in_range_and_each_has_its_own_words(name, real_screens):
    encoder, screens = fitted(name), real_screens("asterix")[0]
    rng = np.random.default_rng(0)
    speckled = np.where(rng.random((210, 160)) < 0.003, np.uint8(200), screens[0])
    results = encoded(encoder, [*screens, np.zeros_like(screens[0]), speckled])
    for ids, values in results:
        assert (ids.dtype, values.dtype, values.shape) == (np.int64, np.float32, ids.shape)
        assert len(set(ids)) == len(ids)
        assert ((ids >= 0) & (ids < encoder.size) & (values != 0)).all()
    assert len({ids.tobytes() for ids, _ in results}) > len(screens) // 2
    some = {0, encoder.size - 1, *results[5][0][:200], *rng.integers(encoder.size, size=200)}
    assert len({encoder.describe(index) for index in some}) == len(some)


@each_encoder
def test_reset_forgets_the_episode_and_screens_are_left_alone(name, real_screens):
    encoder, screens = fitted(name), real_screens("asterix")[0]
    first, buffer = encoded(encoder, screens), np.empty((210, 160), np.uint8, order="F")

    def reusing_one_array():
        for screen in screens:
            buffer[:] = screen
            yield buffer
            assert np.array_equal(buffer, screen)

    np.testing.assert_equal(encoded(encoder, reusing_one_array()), first)


def records(encoder, screens):
    return [encoder.observe(screen) for screen in screens]


@each_encoder
def test_a_state_taken_in_mid_episode_goes_on_exactly(name, real_screens):
    encoder, screens = fitted(name)._encoder, real_screens("asterix")[0]
    other = unfitted(name)._encoder
    encoder.reset()
    whole, last = records(encoder, screens), copy.deepcopy(encoder.episode_state())
    other.restore(encoder.state())
    for pause in (0, 1, len(screens) - 2):
        encoder.reset()
        records(encoder, screens[:pause])
        other.reset()
        other.restore_episode(encoder.episode_state())
        for each in (other, encoder):
            np.testing.assert_equal(records(each, screens[pause:]), whole[pause:])
            np.testing.assert_equal(each.episode_state(), last)


@each_encoder
def test_a_twin_made_in_mid_episode_starts_its_own_and_disturbs_nothing(name, real_screens):
    encoder, screens = fitted(name)._encoder, real_screens("asterix")[0]
    encoder.reset()
    alone = [(encoder.observe(s), copy.deepcopy(encoder.episode_state())) for s in screens]
    encoder.reset()
    records(encoder, screens[:3])
    fork = encoder.fork()
    for t in range(len(screens) - 3):
        for each, now in ((fork, t), (encoder, t + 3)):
            np.testing.assert_equal((each.observe(screens[now]), each.episode_state()), alone[now])


@each_encoder
def test_bad_input_gets_an_error_that_says_what_to_do(name):
    encoder = fitted(name)
    screen = np.zeros((210, 160), np.uint8)
    for wrong in (screen.T, screen.astype(float), np.dstack([screen] * 3), screen.tolist()):
        with pytest.raises(SpriterlError, match=r"pass a uint8 array of shape \(210, 160\)"):
            encoder.encode(wrong)
    with pytest.raises(SpriterlError, match="there is no feature"):
        encoder.describe(encoder.size)
    with pytest.raises(SpriterlError, match=r"shape \(250, 160\); pass"):
        encoder.fit("air_raid")
    with pytest.raises(SpriterlError, match="no screens"):
        encoder.fit([])
    with pytest.raises(SpriterlError, match="the background is"):
        spriterl.make_encoder(name, background=screen[:9])
    with pytest.raises(SpriterlError, match="height, width"):
        spriterl.make_encoder(name, (210, 160, 3))


@pytest.mark.parametrize("name", ["disco", "caf"])
def test_an_encoder_that_must_be_fitted_says_how(name):
    with pytest.raises(SpriterlError, match=r"encoder\.fit\('pong'\)"):
        spriterl.make_encoder(name).encode(np.zeros((210, 160), np.uint8))


def test_a_setting_of_another_agent_is_refused(tmp_path):
    flags = ["--agent", "lsh", "--set", "encoder.row_offsets=true", "--out", tmp_path]
    assert "'encoder.row_offsets' is not a setting of lsh" in refusal("train", "pong", *flags)
    with pytest.raises(SpriterlError, match="these have: basic"):
        spriterl.make_encoder("random")


@each_encoder
def test_the_agent_trains_resumes_exactly_and_evaluates(name, tmp_path):
    settings = {"game.max_frames": 500} | (
        {} if name == "blob-prost" else {"encoder.fit_frames": 900}
    )
    outcomes = []
    for folder, first in ((tmp_path / "whole", 4), (tmp_path / "resumed", 2)):
        spriterl.train("asterix", name, episodes=first, out=folder, settings=settings)
        if first < 4:
            document("resume", folder, "--episodes", 4)
        weights = checkpoint.load(folder, replay=False)["agent/learner/weights"]
        outcomes.append((episodes(folder), weights))
    np.testing.assert_equal(*outcomes)
    assert weights[1:].any()
    assert len(document("eval", folder, "--episodes", 1)["scores"]) == 1
