import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from spriterl.agents.deep.proposals import (
    CROP,
    ProposalSettings,
    Proposer,
    centred_boxes,
    crop,
    differs,
)

frames = arrays(np.uint8, (9, 13, 3))


@given(frames, frames, st.integers(0, 254))
def test_pixels_differ_where_any_channel_does(frame, other, contrast):
    expected = (abs(frame.astype(int) - other) > contrast).any(2)
    np.testing.assert_array_equal(differs(frame, other, contrast), expected)


def naive_centred_boxes(foreground, side):
    free, boxes = {*map(tuple, np.argwhere(foreground))}, []

    def held(corner):
        return {p for p in free if all(0 <= a - b < side for a, b in zip(p, corner, strict=True))}

    for start in sorted(free):
        if start in free:
            corner = np.array(start) - side // 2
            for _ in range(8):
                pixels = held(corner)
                corner = np.floor(np.mean([*pixels], 0)).astype(int) - (side - 1) // 2
            free -= held(corner)
            boxes += [[*corner, side]] * (len(pixels) >= 4)
    return boxes


@given(st.integers(0, 999), st.floats(0, 1), st.integers(2, 12), st.integers(1, 30))
def test_centred_boxes_equal_their_naive_twin(seed, density, side, most):
    foreground = np.random.default_rng(seed).random((15, 18)) < density
    expected = naive_centred_boxes(foreground, side)[:most]
    assert centred_boxes(foreground, side, most).tolist() == expected


@given(st.integers(-30, 30), st.integers(-30, 30), st.sampled_from([5, 20, 27, 33]))
def test_a_crop_is_what_pillow_cuts_and_resizes(top, left, side):
    rng = np.random.default_rng(0)
    frame, shown = rng.integers(256, size=(30, 40, 3), dtype=np.uint8), rng.random((30, 40)) < 0.8
    cut = Image.fromarray(frame * shown[..., None]).crop((left, top, left + side, top + side))
    expected = cut.resize((CROP, CROP), Image.Resampling.NEAREST)
    np.testing.assert_array_equal(
        crop(frame, shown, np.array([[top, left, side]]), CROP)[0], expected
    )


def test_foreground_boxes_sit_on_sprites_and_neither_on_scenery_nor_where_it_has_gone():
    background = np.full((100, 100, 3), 20, np.uint8)
    background[10:26, 10:26] = background[60:76, 26:42] = (160, 80, 40)
    frame = background.copy()
    frame[10:26, 10:26] = 20
    frame[60:76, 42:58] = frame[30:46, 70:86] = (250, 250, 0)
    boxes, crops = Proposer(ProposalSettings(proposals="foreground"), background).propose(frame)
    assert boxes.tolist() == [[28, 68, 20], [58, 40, 20]]
    assert (crops[0] == crops[1]).all()  # though the second has a wall beside it


@given(st.integers(-17, 17), st.integers(9, 18))
def test_a_recurring_sprite_is_found_whole_beside_or_partly_behind_another(down, across):
    rng = np.random.default_rng(0)
    sprites = rng.integers(60, 256, (2, 16, 16, 3), np.uint8)

    def frame(*corners):
        picture = np.zeros((80, 80, 3), np.uint8)
        for sprite, (top, left) in zip(sprites, corners, strict=True):
            picture[top : top + 16, left : left + 16] = sprite
        return picture

    proposer = Proposer(ProposalSettings(proposals="recurring"), np.zeros((80, 80, 3), np.uint8))
    proposer.learn_looks([frame((5, 5 + n), (50, 40 - n)) for n in range(3)])
    boxes, crops = proposer.propose(frame((30, 30), (30 + down, 30 + across)))
    order = boxes[:, 1].argsort()
    assert boxes[order].tolist() == [[28, 28, 20], [28 + down, 28 + across, 20]]
    np.testing.assert_array_equal(crops[order, 2:-2, 2:-2], sprites)


def test_random_boxes_have_the_papers_number_and_sides_and_follow_from_the_frame():
    frame, other = np.random.default_rng(0).integers(256, size=(2, 210, 160, 3), dtype=np.uint8)
    proposer = Proposer(ProposalSettings(proposals="random"), np.zeros_like(frame))
    boxes, crops = proposer.propose(frame)
    assert crops.shape == (300, 20, 20, 3)
    assert set(boxes[:, 2]) == set(range(20, 41))
    centres = boxes[:, :2] + boxes[:, 2:] // 2
    assert np.histogram2d(*centres.T, 3, [(0, 210), (0, 160)])[0].min() > 15
    assert (proposer.propose(frame)[0] == boxes).all()
    assert (proposer.propose(other)[0] != boxes).any()
