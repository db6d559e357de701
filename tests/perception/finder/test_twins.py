"""The finder's kernels against slow, obvious twins, on small random inputs."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from spriterl.perception.finder import template_search as search
from spriterl.perception.finder.detections import DETECTION, MAX_DETECTIONS, MAX_KINDS
from spriterl.perception.finder.families import FAMILY, LEADING, TRIM, UNSEEN
from spriterl.perception.finder.inks import INKS, inks
from spriterl.perception.finder.pieces import PieceRules, find_detections
from spriterl.perception.finder.poses import Kinds, sort
from spriterl.perception.finder.scenes import _tally, subtract_background
from spriterl.perception.finder.statistics_buffer import Buffer
from spriterl.perception.finder.tracks import NO_CAMERA, RETURNS_SHAPE, carry
from spriterl.perception.records import RAY_LENGTH, RAYS, blank_memory, read, record

rngs = st.integers(0, 2**32).map(np.random.default_rng)
channel_counts = st.sampled_from([1, 3])
SPECK, SPRAWL = 3, 10  # pixels


def scribbled(picture, rng, count, colours, largest=9):
    picture = picture.copy()
    for _ in range(count):
        (y, x), (height, width) = rng.integers(picture.shape[:2]), rng.integers(1, largest, 2)
        picture[y : y + height, x : x + width] = rng.choice(colours)
    return picture


def some_colours(rng, channels):
    """With pairs that are just within the tolerance, and just beyond."""
    near = 24 if channels == 3 else 1
    return (2 * rng.integers(110, size=(3, 1, channels)) + [[0], [near], [near + 1]]).reshape(9, -1)


def apart(a, b):
    if a.shape[-1] == 1:
        return inks(a) != inks(b)
    return (abs(a.astype(int) - b) > 24).any(-1)


def naive_runs(labels):
    """Of the labels that are not -1."""
    runs = []
    for y, row in enumerate(labels.tolist()):
        for label, pixels in groupby(enumerate(row), key=lambda pixel: pixel[1]):
            xs = [x for x, _ in pixels]
            runs += [[label, y, xs[0], xs[-1]]] * (label >= 0)
    return runs


@given(rngs, channel_counts, st.integers(1, 40), st.sampled_from([8, 24, 40]), st.integers(0, 30))
def test_the_foreground_is_what_is_neither_background_nor_floor(rng, channels, rows, width, count):
    colours, blank = some_colours(rng, channels), np.zeros((rows, width, channels), np.uint8)
    if channels == 1:
        colours &= 254  # as ALE's are
    layers = np.array([[scribbled(blank, rng, 9, colours, 30) for _ in "bf"] for _ in range(3)])
    picture, last = scribbled(layers[rng.integers(3), 0], rng, count, colours, 20), 1
    limit = 0.15 * rows * width
    misfits = [13 * apart(picture, behind).ravel()[::13].sum() for behind, _ in layers]
    fits = apart(picture, layers[last, 0]).sum() <= limit
    scene = last if fits else np.argmin(misfits)
    standing = apart(picture, layers[scene, 0]) & apart(picture, layers[scene, 1])
    runs, *rest = subtract_background(picture, layers, last)
    assert rest == [scene, not fits and min(misfits) > limit]
    assert runs.tolist() == naive_runs(np.where(standing, inks(picture).astype(int), -1))


@given(rngs, channel_counts)
def test_a_pixel_of_up_to_four_colours_has_them_counted_exactly(rng, channels):
    pictures = (60 * rng.integers(4, size=(20, 2, 3, 1), dtype=np.uint8)).repeat(channels, 3)
    pixels = rng.choice(6, 4, replace=False)
    colours = np.zeros((4, 4, channels), np.uint8)
    counts, changes = np.zeros((4, 4), np.int32), np.zeros((4, 2), np.int32)
    for picture in pictures:
        _tally(picture, pixels, colours, counts, changes)
    for n, pixel in enumerate(pixels):
        shown = pictures[:, pixel // 3, pixel % 3, 0]
        slots = zip(colours[n, :, 0], counts[n], strict=True)
        assert {colour: count for colour, count in slots if count} == Counter(shown)
        assert changes[n, 0] == (shown[1:] != shown[:-1]).sum()


@dataclass(eq=False)
class Piece:
    family: int
    pixels: np.ndarray
    """Rows of x and y."""
    rank: tuple = ()

    def box(self):
        return self.pixels.min(0), self.pixels.max(0)


def naive_pieces(picture, families):
    """Of a palette picture on a background of ink 0 and a floor of ink 1."""
    ink = inks(picture).astype(int)
    pixels = np.argwhere(ink > 1)[:, ::-1]
    family = families["family"][ink[ink > 1]]
    joined = (abs(pixels[:, None] - pixels).max(2) <= 3) & (family[:, None] == family)
    count, labels = connected_components(joined)
    pieces = []
    for number in range(count):
        piece = Piece(family[labels == number][0], pixels[labels == number])
        size, own = np.ptp(piece.pixels, axis=0) + 1, families[piece.family]
        if size[0] <= 0.75 * ink.shape[1] and size.prod() <= 0.2 * ink.size:
            leads = own["role"] == LEADING and len(piece.pixels) >= own["pixels"] / 4
            piece.rank = (leads, len(piece.pixels), -number)
            pieces.append(piece)
    return pieces


def naive_claim(low, high, families):
    """What the higher piece makes of the lower: "own", "stray" or nothing."""
    (start, end), (first, last) = low.box(), high.box()
    role, bonded = families[low.family]["role"], families[low.family]["bonds"][high.family]
    trim = not low.rank[0] and (role != UNSEEN or families[high.family]["role"] != LEADING)
    gap, large = max(*(start - last), *(first - end)), len(low.pixels) > len(high.pixels) / 4
    flush = abs(start - first)[0] + abs(end - last)[0] <= 1
    if flush and max(start[1] - last[1], first[1] - end[1]) == 1:
        return "own"
    hollow, longer = len(high.pixels) < (last - first + 1).prod() / 2, max(last - first + 1)
    surrounded = hollow and longer > max(SPRAWL, 3 * max(end - start + 1)) and len(low.pixels) > 8
    if gap > 3 or not (trim or bonded) or surrounded:
        return None
    half = gap > 0 and bonded and low.family != high.family and large
    if (min if half else max)(np.maximum(first - start, end - last)) <= 6:
        return "own"
    shared = (np.minimum(end, last) - np.maximum(start, first) + 1).clip(0) / (last - first + 1)
    return "stray" if role == TRIM and not (large and shared.prod() < 0.5) else None


def naive_attach(pieces, families):
    claims = {
        low: {high: naive_claim(low, high, families) for high in pieces if high.rank > low.rank}
        for low in pieces
    }

    def root(piece):
        owners = [high for high, claim in claims[piece].items() if claim == "own"]
        return root(max(owners, key=lambda high: high.rank)) if owners else piece

    return [
        Piece(top.family, np.vstack([p.pixels for p in pieces if root(p) is top]), top.rank)
        for top in pieces
        if root(top) is top and "stray" not in claims[top].values()
    ]


def found_in(picture, layers, ground, families):
    detections, marks = np.zeros(MAX_DETECTIONS, DETECTION), np.zeros((0, 0), np.uint8)
    runs = subtract_background(picture, layers[None], 0)[0]
    rules = tuple(PieceRules(SPECK, stacks=picture.shape[2] == 1, sprawl=SPRAWL))
    return detections[: find_detections(detections, runs, picture, ground, families, marks, rules)]


@given(rngs, st.integers(0, 14))
def test_detections_are_pieces_with_what_they_own_and_are_described_by_their_pixels(rng, count):
    families = np.zeros(INKS, FAMILY)
    families["family"][:7], families["pixels"] = [0, 1, 2, 2, 4, 5, 6], rng.integers(80, size=INKS)
    families["role"] = rng.choice([UNSEEN, TRIM, TRIM, LEADING, LEADING], INKS)
    families["bonds"] = rng.random((INKS, INKS)) < 0.3
    blank, ground = np.zeros((40, 40, 1), np.uint8), np.zeros(INKS, bool)
    picture = scribbled(blank, rng, count, range(2, 14, 2), 12)
    detections = found_in(picture, np.array([blank, blank + 2]), ground, families)
    pieces = naive_pieces(picture, families)
    pieces = naive_attach(naive_attach(pieces, families), families)
    specks = Counter(piece.family for piece in pieces if len(piece.pixels) <= SPECK)
    if specks.total() > 6:
        pieces = [p for p in pieces if len(p.pixels) > SPECK or specks[p.family] < 3]
    for detection, piece in zip(detections, pieces, strict=True):
        start, end = piece.box()
        size, centres = end - start + 1, piece.pixels + 0.5
        assert detection[["family", "x", "y", "width", "height"]].item() == (
            piece.family,
            *start,
            *size,
        )
        spread = np.cov(centres.T, bias=True) + np.eye(2) / 12
        weight = (centres.mean(0) - start) / size - 0.5
        shape = [*np.log(size[::-1] + 2) / 0.35, np.log(len(centres) + 6) / 0.45]
        shape += [*np.sqrt(spread.diagonal()) / size / 0.06, weight[1] / 0.12]
        slant = np.clip(spread[0, 1] / spread[1, 1], -0.6, 0.6)
        assert [*detection["shape"], detection["slant"]] == pytest.approx([*shape, slant], abs=1e-4)
        assert detection["lean"] == 4 + (np.sign(weight) * (abs(weight) > 0.025)) @ (1, 3)


@given(rngs, channel_counts)
def test_a_piece_is_left_out_if_a_quarter_of_its_ends_go_on_as_ground(rng, channels):
    background = np.zeros((24, 24, channels), np.uint8)
    background[: rng.integers(5, 14), :8] = background[: rng.integers(5, 14), 12:] = 200
    picture, families = background.copy(), np.zeros(INKS, FAMILY)
    picture[5:13, 8:12] = 200
    ground = np.arange(INKS) == inks(picture)[5, 8]
    going_on = np.count_nonzero(picture[5:13, [7, 12], 0])
    detections = found_in(picture, np.array([background, 0 * background]), ground, families)
    assert len(detections) == (going_on < 16 / 4)


def some_detections(rng, count, side=40):
    detections = np.zeros(count, DETECTION)
    ranges = {"x": (0, side), "y": (0, side), "width": (1, 9), "height": (1, 9), "family": (0, 2)}
    for name, bounds in ranges.items():
        detections[name] = rng.integers(*bounds, count)
    detections["shape"] = rng.choice([0, 0.7, 2.3], (count, 1))
    return detections


def naive_sources(detections, tracks, waits):
    """The cheapest possible pair, again and again."""
    pairs = []
    for (i, detection), (j, track) in product(enumerate(detections), enumerate(tracks)):
        x, y = (
            detection[at] + detection[side] / 2 - track[at] - track[side] / 2
            for at, side in (("x", "width"), ("y", "height"))
        )
        surprise, missed = abs(x - track["dx"]) + abs(y - track["dy"]), track["missed"]
        unlike, late = abs(detection["shape"][2] - track["shape"][2]), missed - waits[track["kind"]]
        recoloured = detection["family"] != track["family"]
        jumps = unlike < 2 and (late == 0 or (late > 0 and track["age"] == 1))
        same = jumps or surprise <= 8 + 4 * missed
        if abs(x) + abs(y) <= 34 and (
            surprise <= 2 and not unlike + missed if recoloured else same
        ):
            pairs.append((surprise + 6 * unlike + 2 * abs(late) + recoloured, i, j))
    sources = {}
    for _, i, j in sorted(pairs):
        if i not in sources and j not in sources.values():
            sources[i] = j
    return sources


@given(rngs, st.integers(0, 10), st.integers(0, 10))
def test_the_cheapest_pairs_match_and_lost_tracks_go_on_at_their_velocities(rng, count, before):
    detections, tracks = some_detections(rng, count), some_detections(rng, before)
    tracks["track"], (tracks["dx"], tracks["dy"]) = range(before), rng.normal(0, 3, (2, before))
    for name, choices in {"kind": (1, 2, 3), "age": (1, 5), "missed": (0, 0, 1, 2, 3, 5)}.items():
        tracks[name] = rng.choice(choices, before)
    returns = np.zeros(RETURNS_SHAPE, np.int64)
    returns[2, 1:3] = returns[3, :3] = 30, 30  # both come back after two frames
    returns[2, 0] = 90, 30  # but this kind mostly moves smoothly
    out = np.zeros(2 * MAX_DETECTIONS, DETECTION)
    kept, shown, numbered = carry(
        detections, tracks, out, returns, 100, Buffer.blank(False), NO_CAMERA
    )

    sources = naive_sources(detections, tracks, waits={1: 0, 2: 0, 3: 2})
    new = iter(range(101, numbered + 1))
    assert out["track"][:count].tolist() == [
        sources[i] if i in sources else next(new) for i in range(count)
    ]
    for i, j in sources.items():
        for at, side, speed in (("x", "width", "dx"), ("y", "height", "dy")):
            near, missed = detections[i][at] - tracks[j][at], tracks[j]["missed"]
            moved = np.median([0, near, near + detections[i][side] - tracks[j][side]])
            moved += missed * np.rint(tracks[j][speed])
            assert out[i][speed] == pytest.approx(moved / (missed + 1))
    lost = tracks[~np.isin(tracks["track"], [*sources.values()]) & (tracks["missed"] < 5)]
    likely = (lost["kind"] > 1) & (lost["missed"] < 2)
    lost["x"] += np.rint(lost["dx"]).astype(int)
    lost["y"] += np.rint(lost["dy"]).astype(int)
    lost["missed"] += 1
    assert out[count:shown].tobytes() == lost[likely].tobytes()
    assert out[shown:kept].tobytes() == lost[~likely].tobytes()


@dataclass(eq=False)
class Pose:
    family: int
    shape: np.ndarray
    kind: int = 0
    seen: int = 0
    turns: Counter = field(default_factory=Counter)


def naive_pose(poses, detection):
    """Within reach: the nearest that has a kind, or else the nearest."""
    gaps = {
        p: abs(p.shape - detection["shape"]).max() for p in poses if p.family == detection["family"]
    }
    near = [pose for pose in reversed(gaps) if gaps[pose] < 1]
    return min(near, key=lambda pose: (not pose.kind, gaps[pose]), default=None)


def naive_poses(sightings):
    """From moving detections, learning at each one."""
    poses, last, kinds = [], {}, 0
    for detection in sightings:
        if not (pose := naive_pose(poses, detection)):
            poses.append(pose := Pose(detection["family"], detection["shape"].copy()))
        before, kind = last.get(detection["track"], (pose, 0))
        if before is not pose:
            pose.turns[kind] += 1
            before.turns[pose.kind] += 1
        if not pose.kind:
            pose.seen += 1
            pose.shape += (detection["shape"] - pose.shape) / pose.seen
        if not pose.kind and pose.seen == 24:
            pose.kind = max(range(1, kinds + 2), key=lambda kind: pose.turns[kind])
            if pose.turns[pose.kind] < 4:
                pose.kind = kinds = kinds + 1
                for other in poses:
                    other.seen = min(other.seen, 6) if other.family == pose.family else other.seen
        last[detection["track"]] = pose, pose.kind or kind
    return poses


@settings(max_examples=20)
@given(rngs)
def test_one_merge_gives_the_kinds_that_learning_at_each_sighting_does(rng):
    detections = some_detections(rng, 250)
    detections["track"], detections["pose"], detections["travelled"] = np.arange(250) % 5, -1, 1
    detections["family"], detections["age"] = detections["track"] % 2, 1 + np.arange(250) // 5
    looks = detections["track"] + (rng.random(250) < rng.random(5)[detections["track"]] / 2)
    detections["shape"] = 1.5 * looks[:, None] + rng.normal(0, 0.2, (250, 6))
    kinds, notes, poses = (
        Kinds((48, 48), by_shape=True),
        Buffer.blank(True),
        naive_poses(detections),
    )
    sort(detections.copy(), kinds.poses, kinds.limit, notes, False)
    kinds.merge(notes.statistics()["sightings"])
    assert kinds.poses.poses[: kinds.poses.heads[-2], 2].tolist() == [pose.kind for pose in poses]
    assert len(kinds) > 2

    sort(detections, kinds.poses, kinds.limit, notes, False)
    for detection in detections[:40]:
        own, settled = naive_pose(poses, detection), [pose for pose in poses if pose.kind]
        kin = [pose for pose in settled if pose.family == detection["family"]]
        nearest = min(kin, key=lambda pose: abs(pose.shape - detection["shape"]).max())
        expected = poses.index(own) if own else -1, nearest.kind, own in settled
        assert detection[["pose", "kind", "known"]].item() == expected


def naive_patches(marks):
    """Each 3 × 3 that has three inks or more, by the y and x of its middle."""
    windows = np.lib.stride_tricks.sliding_window_view(marks, (3, 3))
    return {
        (y + 1, x + 1): windows[y, x].tobytes()
        for y, x in np.argwhere(windows[..., 1, 1] % search.TAKEN).tolist()
        if len(set(windows[y, x].flat) - {0, search.TAKEN}) >= 3
    }


@settings(max_examples=20)
@given(rngs)
def test_a_template_is_tried_wherever_one_of_its_patches_shows(rng):
    side, frame = search.SIDE, np.zeros((24, 24), np.uint8)
    templates, notes = np.zeros((3, side, side), np.uint8), np.zeros(3, search.SLOT)
    for template, note in zip(templates, notes, strict=True):
        (height, width), (y, x) = rng.integers(5, 9, 2), rng.integers(16, size=2)
        frame[y : y + height, x : x + width] = rng.integers(5, size=(height, width))
        template[:height, :width] = frame[y : y + height, x : x + width]
        note["height"], note["width"], note["seen"] = height, width, search.PLACES
        note["pixels"] = np.count_nonzero(template)
    marks = search.blank_marks(frame.shape)
    search.paint(marks, np.array(naive_runs(frame.astype(int) - 1)))
    assert (marks == np.pad(frame, side, constant_values=search.TAKEN)).all()

    shown, shares = naive_patches(marks), {}
    for slot, template in enumerate(templates):
        own = naive_patches(template[: notes["height"][slot], : notes["width"][slot]])
        for ((y, x), patch), ((down, across), other) in product(shown.items(), own.items()):
            if patch == other and (x + y) % 2 == 0:
                under = marks[y - down :, x - across :][:side, :side][template > 0]
                shares[slot, y - down, x - across] = np.mean(under == template[template > 0])
    guesses = search.likely_places(marks, templates, notes, search.patch_index(templates, notes))
    guesses = list(map(tuple, guesses.tolist()))
    assert set(guesses) == {guess for guess, share in shares.items() if share >= search.IN_VIEW}
    assert guesses == sorted(guesses, key=lambda guess: -shares[guess])

    for slot, y, x in guesses:
        expected, own = marks.copy(), templates[slot] > 0
        under = expected[y : y + side, x : x + side]
        counts = (under == templates[slot])[own].sum(), (under == search.TAKEN)[own].sum()
        assert search.compare(marks, templates, notes, slot, y, x) == counts
        under[own] = search.TAKEN
        search.take(marks, templates, notes, slot, y, x)
        assert (marks == expected).all()


def naive_ray(ink, scenery, x, y, across, down):
    """The nearest scenery on three lines, and whether its ink goes on for six pixels."""
    hits = []
    for side in (0, -2, 2):
        line = [(y + n * down + side * across, x + n * across - side * down) for n in range(48)]
        inside = [0 <= row < ink.shape[0] and 0 <= column < ink.shape[1] for row, column in line]
        line = line[: [*inside, False].index(False, 2)]
        for step in [n for n in range(2, len(line)) if scenery[line[n]]][:1]:
            ahead = [ink[at] for at in line[step : step + 6]]
            hits.append((step, ahead[0], ahead == ahead[:1] * 6))
    return min(hits, key=lambda hit: hit[0], default=None)


@given(rngs, channel_counts, st.integers(1, 6))
def test_a_record_has_the_nearest_objects_first_and_rays_to_the_scenery(rng, channels, count):
    colours = some_colours(rng, channels)
    floor = np.full((70, 64, channels), colours[0], np.uint8)
    picture, detections = scribbled(floor, rng, 25, colours, 12), some_detections(rng, count, 55)
    detections["kind"] = range(count)
    kept = np.ones(MAX_KINDS, bool)
    head, objects = read(record(detections, 0, blank_memory(), kept, picture, floor))
    boxes = np.array(detections[["x", "y", "width", "height"]].tolist())
    centres = boxes[:, :2] + boxes[:, 2:] / 2
    order = np.argsort(abs(centres - centres[0]).sum(1), kind="stable")
    assert objects["kind"].tolist() == order.tolist()

    ink, under = inks(picture), inks(floor)[0, 0]
    scenery = ink != under
    for x, y, width, height in boxes:
        scenery[max(y - 1, 0) : y + height + 1, max(x - 1, 0) : x + width + 1] = False
    rays = [naive_ray(ink, scenery, *centres[0].astype(int), *way) for way in RAYS]
    found = zip(head["reach"], head["ink"], head["thick"], strict=True)
    assert list(found) == [ray or (RAY_LENGTH, under, False) for ray in rays]
