"""Looking is pure; what is learned comes from statistics, which are merged in rounds."""

import numpy as np
import pytest
from safetensors.numpy import load, load_file, save, save_file

import spriterl
from spriterl.agents.sprite.encoder import Objects, ObjectSettings
from spriterl.agents.sprite.true_objects import TrueObjects
from spriterl.core.interfaces import RandomStep

FLOOR, ROOM, RED, BLUE = (20, 60, 20), (90, 0, 90), (230, 40, 40), (60, 120, 250)
TEXTURE = np.random.default_rng(0).choice([(40, 220, 40), (240, 240, 240), (240, 220, 40)], (9, 9))


def draw(time, newcomers=False, floor=FLOOR):
    """A paddle; the newcomers are an animated sprite, a textured one, and one that flickers."""
    frame, x = np.full((160, 160, 3), floor, np.uint8), 10 + abs(3 * time % 240 - 120)
    frame[x : x + 24, 2:6] = RED
    if newcomers:
        width, height = ((8, 16), (16, 8))[time // 2 % 2]
        frame[20 : 20 + height, x : x + width], frame[70:79, x : x + 9] = BLUE, TEXTURE
        frame[120:124, x : x + 4 * (time % 2)] = RED
    return frame


def blank(cls=Objects):
    return cls(ObjectSettings(), (160, 160, 3), np.random.default_rng(0))


def frozen(state):
    return {name: array.tobytes() for name, array in state.items()}


def stored(state):
    return load(save(state))


@pytest.fixture(scope="module")
def fitted():
    encoder = blank()
    encoder.fit(RandomStep(draw(time), time == 0) for time in range(100))
    return stored(encoder.state())


@pytest.fixture
def encoder(fitted):
    encoder = blank()
    encoder.restore(fitted)
    return encoder


def rounds(encoder, picture, copies, length, count):
    """Play and learn. Return the statistics that were merged."""
    forks, collected = [encoder.fork(collecting=True) for _ in range(copies)], []
    for start in range(0, count * length, length):
        for number, fork in enumerate(forks):
            for time in range(start, start + length):
                fork.observe(picture(time + 7 * number))
        collected += [fork.statistics() for fork in forks]
        for statistics in collected[-copies:]:
            encoder.merge(statistics)
    return collected


def scenes(encoder):
    return len(encoder.state()["finder/backgrounds"])


def test_looking_changes_nothing_that_is_shared_and_collecting_changes_no_record(encoder):
    before = frozen(encoder.state())
    lookers = encoder, encoder.fork(), encoder.fork(collecting=True)
    for time in range(90):
        frame = draw(time, True, ROOM if time > 40 else FLOOR)
        assert len({looker.observe(frame).tobytes() for looker in lookers}) == 1
    encoder.merge({})
    assert frozen(encoder.state()) == before
    assert [bool(looker.statistics()) for looker in lookers] == [False, False, True]
    assert not lookers[2].statistics()


@pytest.mark.parametrize(("copies", "length", "count"), [(1, 1, 256), (8, 32, 2)])
def test_rounds_learn_what_single_frames_do(encoder, copies, length, count):
    player = encoder.fork()
    rounds(encoder, lambda time: draw(time, True), copies, length, count)
    kinds = []
    for time in range(1, 9):
        player.observe(draw(time, True))
        kinds.append(np.sort(player.found().objects, order=["x", "y"])["kind"].tolist())
    assert len(set(kinds[0]) - {0}) == 4 and all(set(row) == set(kinds[0]) for row in kinds)
    assert len(encoder.model.kinds) == 5
    assert TEXTURE[..., 0].size in encoder.state()["finder/stencils/notes"][:, 3]


def test_stored_statistics_give_the_same_model_to_every_reader(encoder, fitted):
    collected = rounds(encoder, lambda t: draw(t, True, ROOM if t > 20 else FLOOR), 3, 32, 3)
    other = blank()
    fork = other.fork()
    other.restore(fitted)
    for statistics in collected:
        other.merge(stored(statistics))
    assert frozen(fork.state()) == frozen(encoder.state()) != frozen(fitted)
    assert sum("background" in statistics for statistics in collected) == 3 and scenes(encoder) == 2


@pytest.mark.parametrize(("every", "learned"), [(1, 2), (3, 1)])
def test_a_scene_takes_forty_frames_in_a_row(encoder, every, learned):
    rounds(encoder, lambda time: draw(time, floor=FLOOR if time % every else ROOM), 1, 1, 130)
    assert scenes(encoder) == learned


@pytest.mark.parametrize("stop", [0, 10, 45])
def test_an_episode_goes_on_exactly_from_its_state(encoder, stop):
    def play(fork, times):
        for time in times:
            yield fork.observe(draw(time, True, ROOM if time > 20 else FLOOR)).tobytes()
            fork.note_action(time % 5)
        yield frozen(fork.statistics())

    first, second = encoder.fork(collecting=True), encoder.fork(collecting=True)
    list(play(first, range(stop)))
    second.restore_episode(stored(first.episode_state()))
    assert second.found().objects.tobytes() == first.found().objects.tobytes()
    assert list(play(second, range(stop, 70))) == list(play(first, range(stop, 70)))


def test_true_objects_are_fixed_until_statistics_say_that_their_kind_moves():
    encoder = blank(TrueObjects)
    fork, still = encoder.fork(collecting=True), np.array([[2, 50, 50, 8, 8]], np.int16)
    for x in range(0, 40, 4):
        fork.observe(still + np.array([0, x, 0, 0, 0], np.int16))
    for fixed in (1, 0):
        encoder.observe(still)
        assert encoder.found().objects["fixed"].tolist() == [fixed]
        encoder.merge(fork.statistics())


def test_a_finder_of_a_later_revision_is_refused_by_its_number(tmp_path):
    spriterl.ObjectFinder.fit([draw(0)]).save(tmp_path / "finder")
    state = load_file(tmp_path / "finder")
    save_file(state | {"revision": state["revision"] + 1}, tmp_path / "later")
    with pytest.raises(spriterl.SpriterlError, match="its revision, 3, is newer"):
        spriterl.ObjectFinder.load(tmp_path / "later")
