"""Pictures of play, stitched into the scenes of a world. The player is then found in them."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from PIL import Image

from spriterl.analysis.scenes import alike, thumbnail
from spriterl.run.search.cells import Position

MOST_SCENES, MOST_SIDE = 24, 8192  # the latter in pixels
_REACH = 64  # pixels that the camera may move in a decision
_GAP, _GRID, _CONTRAST = 2, 3, 12  # an edge is two pixels so far apart, sought on such a grid
_POINTS, _FEWEST = 200, 12  # edges that vote
_CHANGED = 0.25  # of all edges change when the camera moves
_AGREE, _WIDE = 0.25, 0.5  # of the votes, from so much of the picture's width or height
_STRIP = 0.45  # of the picture: the camera moves so far between two that are kept
_SAMPLES = 40  # pictures of a scene in which the player is sought
_RARE, _BIN = 0.01, 8  # the player's colours cover less than that; offsets are in such bins
_SURE = 0.6  # of the samples must agree
_TILES = (2, 4, 8, 10, 12, 15, 16, 20, 24, 25, 28, 30, 32, 36, 40, 44, 48, 50, 56, 60, 64)

Pixel = tuple[int, int]


class Transform(NamedTuple):
    """This leads from the player's variables to its middle in a scene."""

    scale: np.ndarray
    offset: np.ndarray

    def __call__(self, position: Position) -> np.ndarray:
        return np.array(position) * self.scale + self.offset


@dataclass
class Scene:
    pictures: dict[Pixel, np.ndarray] = field(default_factory=dict)
    """These are by the camera's place."""
    samples: dict[Position, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    """For some of the player's positions: the rare colours, and their pixels in the scene."""
    steps: int = 0

    def stitched(self) -> tuple[Image.Image, np.ndarray]:
        """Give its picture, and the place of that picture's corner. What was seen first counts."""
        corners = np.array(list(self.pictures))
        height, width, _ = next(iter(self.pictures.values())).shape
        corner = corners.min(0)
        image = Image.new("RGB", tuple(corners.max(0) - corner + (width, height)), "#20242c")
        for camera, picture in reversed(self.pictures.items()):
            image.paste(Image.fromarray(picture), tuple(np.array(camera) - corner))
        return image, corner


class Stitcher:
    """`scrolls` is false where the camera is known to stand, whatever moves behind the player."""

    def __init__(self, scrolls: bool) -> None:
        self._scrolls = scrolls
        self.scenes: list[Scene] = []
        self._views: list[tuple[np.ndarray, int, Pixel]] = []  # thumbnails, and where they lie
        self._last: tuple[np.ndarray, np.ndarray, Position | None] | None = None
        self._scene, self._camera = 0, (0, 0)

    def start(self) -> None:
        """Hear that the next picture does not follow the last."""
        self._last = None

    def add(self, picture: np.ndarray, position: Position | None, is_last: bool) -> int | None:
        """Take in the next picture of an episode, and give the number of its scene."""
        tones, small = np.asarray(Image.fromarray(picture).convert("L")), thumbnail(picture)
        move = None
        if self._last and self._scrolls:
            hint = np.subtract(position, self._last[2]) if position and self._last[2] else (0, 0)
            move = camera_move(self._last[0], tones, (round(hint[0]), round(hint[1])))
        if move:
            self._camera = self._camera[0] + move[0], self._camera[1] + move[1]
        elif not (self._last and alike(self._last[1], small)) and not self._cut_to(small):
            self._last = None
            return None
        self._last = tones, small, position
        scene, camera = self.scenes[self._scene], self._camera
        scene.steps += 1
        nearest = min((max(map(abs, np.subtract(camera, c))) for c in scene.pictures), default=None)
        wanted = nearest is None or nearest >= (1 if is_last else _STRIP * min(tones.shape))
        if wanted and max(map(abs, camera)) < MOST_SIDE / 2:
            scene.pictures[camera] = picture
            self._views.append((small, self._scene, camera))
        if position and len(scene.samples) < _SAMPLES and scene.steps % 2:
            colours, pixels = _rare_pixels(picture)
            scene.samples[position] = colours, pixels + camera
        return self._scene

    def _cut_to(self, small: np.ndarray) -> bool:
        """Go to the view that is like this one, or else to a new scene if there is room."""
        for other, scene, camera in self._views:
            if alike(other, small):
                self._scene, self._camera = scene, camera
                return True
        if len(self.scenes) == MOST_SCENES:
            return False
        self._scene, self._camera = len(self.scenes), (0, 0)
        self.scenes.append(Scene())
        return True


def camera_move(before: np.ndarray, now: np.ndarray, hint: Pixel) -> Pixel | None:
    """Give the shift that explains the changed edges, if they lie all over the picture.

    The `hint` is the player's move. It is tried first, since layers further back move more slowly.
    """
    height, width = now.shape
    ys, xs = np.mgrid[0 : height - _GAP : _GRID, 0 : width - _GAP : _GRID]
    corners = [(0, 0), (0, _GAP), (_GAP, 0)]
    new, old = (
        np.stack(
            [t[y : height - _GAP + y : _GRID, x : width - _GAP + x : _GRID] for y, x in corners]
        )
        for t in (now, before)
    )
    edges = np.ptp(new, axis=0) >= _CONTRAST
    changed = np.flatnonzero(edges & (new != old).any(0))
    if len(changed) < max(_FEWEST, _CHANGED * edges.sum()):
        return None
    chosen = changed[:: -(-len(changed) // _POINTS)]
    ys, xs, tones = ys.ravel()[chosen], xs.ravel()[chosen], new.reshape(3, -1)[:, chosen]
    steps = range(-_REACH, _REACH + 1)
    hinted = [hint, (hint[0], 0), (0, hint[1])]
    lines = [(n, dy) for dy in {0, hint[1]} for n in steps]
    lines += [(dx, n) for dx in {0, hint[0]} for n in steps]
    for shifts in (hinted, sorted(lines, key=lambda shift: abs(shift[0]) + abs(shift[1]))):
        dx, dy = np.array(shifts).T[..., None]
        agree = np.ones((len(shifts), len(chosen)), bool)
        for (y, x), tone in zip(corners, tones, strict=True):
            agree &= (
                before[(ys + dy + y).clip(0, height - 1), (xs + dx + x).clip(0, width - 1)] == tone
            )
        voters = agree[best := int(agree.sum(1).argmax())]
        if voters.mean() >= _AGREE:
            wide = max(np.ptp(xs[voters]) / width, np.ptp(ys[voters]) / height) >= _WIDE
            return shifts[best] if wide else None
    return None


def _rare_pixels(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    step = max(max(picture.shape) // 200, 1)
    colours = picture[::step, ::step].astype(np.int64) @ np.array([1 << 16, 1 << 8, 1])
    _, which, counts = np.unique(colours, return_inverse=True, return_counts=True)
    ys, xs = np.nonzero(counts[which].reshape(colours.shape) < _RARE * colours.size)
    every = max(len(ys) // 4000, 1)
    return colours[ys, xs][::every], step * np.stack([xs, ys], 1)[::every]


def find_player(scene: Scene, scale: np.ndarray | None = None) -> Transform | None:
    """Find the scale and the offset at which one rare colour follows the player's variables."""
    if len(scene.samples) < _FEWEST // 2:
        return None
    span = np.ptp(np.array(list(scene.samples)), axis=0).max()
    side = max(next(iter(scene.pictures.values())).shape)
    scales = [(1, 1), (1, -1), *((tile, tile) for tile in _TILES if tile * span < 4 * side)]
    best, found = _SURE * len(scene.samples), None
    for factors in map(np.array, scales) if scale is None else [scale]:
        keys = []
        for position, (colours, pixels) in scene.samples.items():
            bins = ((pixels - factors * position) // _BIN).astype(np.int64).clip(-2047, 2047) + 2048
            keys.append(np.unique(colours << 24 | bins[:, 0] << 12 | bins[:, 1]))
        votes, counts = np.unique(np.concatenate(keys), return_counts=True)
        if len(counts) and counts.max() > best:
            best, winners = counts.max(), votes[counts >= 0.9 * counts.max()]
            bins = np.stack([winners >> 12 & 4095, winners & 4095], 1) - 2048
            found = Transform(factors, (np.median(bins, axis=0) + 0.5) * _BIN)
    return found
