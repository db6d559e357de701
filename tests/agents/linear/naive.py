"""The feature sets, transcribed from their definitions, and screens to try them on."""

import re

import numpy as np
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree


def basic(screen, background=None, width=10, height=15, colour=lambda byte: byte >> 1):
    """(colour, column, row) for each colour that a block holds."""
    return {
        (colour(byte), x // width, y // height)
        for y, line in enumerate(screen.tolist())
        for x, byte in enumerate(line)
        if background is None or byte >> 1 != background[y, x] >> 1
    }


def offsets(first, second):
    return {(k1, k2, c2 - c1, r2 - r1) for k1, c1, r1 in first for k2, c2, r2 in second}


def unordered(found):
    """One of each (k1, k2, i, j) and (k2, k1, -i, -j)."""
    return {frozenset([(k1, k2, i, j), (k2, k1, -i, -j)]) for k1, k2, i, j in found}


def numbers(text):
    return tuple(map(int, re.findall(r"-?\d+", text)))


def read(encoder, ids):
    """What the encoder says its features are: the numbers in their words, by sort of feature."""
    found = {"block": [], "offset": [], "time": [], "other": []}
    for index in ids:
        text = encoder.describe(index)
        if "at offset (" in text:
            found["time" if "last decision" in text else "offset"].append(numbers(text)[:4])
        elif re.fullmatch(r"[^\d]*\d+ in the block at column \d+, row \d+", text):
            found["block"].append(numbers(text))
        else:
            found["other"].append(text)
    return found


@st.composite
def scenes(draw, shapes=((210, 160), (250, 160), (214, 160), (31, 45)), count=1):
    """Screens of a few rectangles on a striped background, and that background."""
    height, width = draw(st.sampled_from(shapes))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    colours = draw(st.lists(st.integers(0, 255), min_size=1, max_size=5))
    background = np.repeat(rng.choice([0, colours[0]], (height, 1)), width, 1).astype(np.uint8)
    screens = []
    for _ in range(count):
        screen = background.copy()
        for _ in range(draw(st.integers(0, 9))):
            y = rng.choice([0, height - 1, rng.integers(height), rng.integers(height)])
            x = rng.choice([0, width - 1, rng.integers(width), rng.integers(width)])
            screen[y : y + rng.integers(1, 20), x : x + rng.integers(1, 20)] = rng.choice(colours)
        screens.append(screen)
    return *screens, background


def blobs(labels, reach, ignored=None):
    """(label, left, top, right, bottom) and the pixels of each blob, from a graph of all joins."""
    found = []
    for label in set(np.unique(labels).tolist()) - {ignored}:
        pixels = np.argwhere(labels == label)
        joins = KDTree(pixels).query_pairs(reach, p=np.inf, output_type="ndarray").T
        graph = coo_array((np.ones(joins.shape[1]), tuple(joins)), (len(pixels), len(pixels)))
        count, owners = connected_components(graph, directed=False)
        for blob in range(count):
            own = pixels[owners == blob]
            (top, left), (bottom, right) = own.min(0).tolist(), own.max(0).tolist()
            found.append(((label, left, top, right, bottom), own))
    return found
