"""Each encoder that needs no fitting against its definition, on generated and on real screens."""

from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from agents.linear import naive
from hypothesis import given, settings
from hypothesis import strategies as st

import spriterl
from spriterl.perception.blobs import IGNORED, find_blobs


def secam(byte):
    return (byte & 0xF) >> 1


def check_bass(_, screen, background):
    encoder = spriterl.make_encoder("bass", screen.shape, background)
    blocks = naive.basic(screen, background, colour=secam)
    found = [naive.numbers(encoder.describe(index)) for index in encoder.encode(screen)]
    assert Counter(frozenset([n[:3], n[-3:]]) for n in found) == Counter(
        frozenset(factors) for size in (1, 2) for factors in combinations(blocks, size)
    )


def check_extensions(_, screen, background):
    chosen = {f"{pool}_offsets": True for pool in ("row", "column", "sign", "direction")}
    chosen |= {"block_width": 5, "block_height": 10}
    encoder = spriterl.make_encoder("bpro", screen.shape, background, settings=chosen)
    blocks = naive.basic(screen, background, 5, 10)
    offsets, pooled = naive.offsets(blocks, blocks), set()
    for k1, k2, i, j in offsets:
        places = [f"at row offset {j}", f"at column offset {i}"]
        places += [
            f"at offsets with the signs ({'+' if i >= 0 else '-'}, {'+' if j >= 0 else '-'})"
        ]
        places += ["above it"] * (j < 0) + ["below it"] * (j > 0)
        places += ["to its left"] * (i < 0) + ["to its right"] * (i > 0)
        pooled |= {f"colour {k1} has colour {k2} {place}" for place in places}
    found = naive.read(encoder, encoder.encode(screen))
    assert (set(found["block"]), sorted(found["other"])) == (blocks, sorted(pooled))
    assert naive.unordered(found["offset"]) == naive.unordered(offsets)


def check_prost(encoder, screens, blocks):
    assert not naive.read(encoder, encoder.encode(screens[0]))["time"]
    found = naive.read(encoder, encoder.encode(screens[1]))
    assert sorted(found["block"]) == sorted(blocks[1])
    assert naive.unordered(found["offset"]) == naive.unordered(naive.offsets(blocks[1], blocks[1]))
    assert sorted(found["time"]) == sorted(naive.offsets(*blocks))


def check_bprost(*scene):
    *screens, background = scene
    encoder = spriterl.make_encoder("bprost", background.shape, background)
    check_prost(encoder, screens, [naive.basic(screen, background) for screen in screens])


def check_blob_prost(*scene):
    *screens, background = scene
    blocks = [
        {
            (colour, (left + right) // 2 // 4, (top + bottom) // 2 // 7)
            for (colour, left, top, right, bottom), _ in naive.blobs(screen >> 1, 6)
        }
        for screen in screens
    ]
    check_prost(spriterl.make_encoder("blob-prost", background.shape), screens, blocks)


def check_lsh(_, screen, background):
    chosen = {"masks": 200, "pixel_code": "one-hot"}
    encoder = spriterl.make_encoder("lsh", screen.shape, background, settings=chosen)
    masks = encoder._encoder.state()
    one_hot = (screen >> 1 == np.arange(128)[:, None, None]) & (screen >> 1 != background >> 1)
    hashes = (one_hot.ravel()[masks["bits"]] * masks["numbers"].astype(int)).sum(axis=1) % 50
    assert [naive.numbers(encoder.describe(i)) for i in encoder.encode(screen)] == list(
        enumerate(hashes)
    )


def check_binary_lsh(before, screen, background):
    chosen = {"masks": 200, "pixel_code": "binary"}
    encoder = spriterl.make_encoder("lsh", screen.shape, background, settings=chosen)
    masks = encoder._encoder.state()
    for each in (before, screen):
        bits = each.reshape(-1, 1) >> np.arange(1, 8) & 1
        hashes = (bits.ravel()[masks["bits"]] * masks["numbers"]).sum(axis=1) % 50
        assert np.array_equal(encoder.encode(each), 50 * np.arange(200) + hashes)


def splitmix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    x = (x ^ x >> 27) * 0x94D049BB133111EB % 2**64
    return x ^ x >> 31


def check_sketch(_, screen, background):
    shown = np.pad(np.where(screen >> 1 == background >> 1, 0, 8 + secam(screen)), (0, 3))
    patches = set()
    for size in range(1, 5):
        squares = np.lib.stride_tricks.sliding_window_view(shown, (size, size))
        squares = squares[: screen.shape[0], : screen.shape[1]]
        for y, x in np.argwhere(squares.any(axis=(2, 3))).tolist():
            block = y // 15 * -(-screen.shape[1] // 10) + x // 10
            patches.add((block, size, tuple(map(tuple, squares[y, x].tolist()))))
    sums = Counter()
    for block, size, square in patches:
        pattern = sum(square[y][x] << 16 * y + 4 * x for y in range(size) for x in range(size))
        key = splitmix((splitmix(pattern) + 4 * (block + 1) + size - 1) % 2**64)
        sums[(key >> 32) * 1000 >> 32] += 1 if key % 2 else -1
    encoder = spriterl.make_encoder("sketch", screen.shape, background, settings={"buckets": 1000})
    found = zip(encoder.encode(screen), encoder.values(), strict=True)
    assert sorted(found) == sorted((bucket, value) for bucket, value in sums.items() if value)


CHECKS = [
    check_bass,
    check_extensions,
    check_bprost,
    check_blob_prost,
    check_lsh,
    check_binary_lsh,
    check_sketch,
]


@pytest.mark.parametrize("check", CHECKS)
@settings(max_examples=15)
@given(scene=naive.scenes(shapes=((31, 45), (64, 160), (214, 37)), count=2))
def test_generated_screens_give_the_features_of_the_definition(check, scene):
    check(*scene)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("game", ["asterix", "air_raid"])
def test_real_screens_give_the_features_of_the_definition(check, game, real_screens):
    screens, background = real_screens(game)
    check(screens[3], screens[4], background)


@given(st.integers(0, 2**32), st.integers(1, 7), st.sampled_from([0.02, 0.1, 0.4, 1]))
def test_blobs_in_noise_equal_the_components_of_a_graph(seed, reach, density):
    rng = np.random.default_rng(seed)
    labels = np.where(rng.random((20, 41)) < density, rng.choice([0, 5, 127], (20, 41)), IGNORED)
    labels = np.repeat(labels, rng.integers(1, 3, 20), axis=0).astype(np.uint8)
    boxes, runs = find_blobs(labels, reach)
    pixels = [[] for _ in boxes]
    for blob, y, left, right in runs.tolist():
        pixels[blob] += [[y, x] for x in range(left, right + 1)]
    expected = [(box, own.tolist()) for box, own in naive.blobs(labels, reach, IGNORED)]
    assert sorted(zip(map(tuple, boxes.tolist()), pixels, strict=True)) == sorted(expected)


@pytest.mark.parametrize(
    ("name", "chosen", "size"),
    [
        ("basic", {}, 28_672),
        ("bass", {}, 1_792 + (3_211_264 - 1_792) // 2),
        ("bprost", {}, 20_598_848),
        ("blob-prost", {}, 114_702_400),
        ("lsh", {}, 100_000),
        ("caf", {}, 28_672 * (1 + 16 * 14)),
        ("bpro", {"row_offsets": True}, 6_885_440 + 128**2 * 27),
        ("bpro", {"column_offsets": True, "sign_offsets": True}, 6_885_440 + 128**2 * (31 + 4)),
        ("bpro", {"encoder.direction_offsets": True}, 6_885_440 + 128**2 * 4),
    ],
)
def test_an_encoder_has_its_published_size(name, chosen, size):
    assert spriterl.make_encoder(name, settings=chosen).size == size
