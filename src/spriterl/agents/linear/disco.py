"""DISCO (Bellemare et al. 2013) sorts objects into classes by shape, and tile-codes them.

A class has a plane for its objects' positions. A pair of classes has two: one for the position
of the second object relative to the first, and one for its relative velocity. Each plane is
tiled several times over, each tiling shifted by a fraction of a tile.
"""

from collections.abc import Iterable, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from spriterl.agents.linear.screen import ScreenEncoder, ScreenSettings
from spriterl.agents.linear.shapes import ShapeClasses, discover
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep, Sparse
from spriterl.core.kernels import kernel
from spriterl.core.settings import PositiveCount
from spriterl.core.state import State
from spriterl.perception.blobs import IGNORED, Blobs, find_blobs

MAX_OBJECTS = 128  # on one screen; pairs grow with the square of this


class DiscoSettings(ScreenSettings):
    fit_frames: Annotated[PositiveCount, Field(le=10**7)] = 18_000  # its screens are kept
    classes: int = Field(10, ge=1, le=32)
    overlap: float = Field(0.6, gt=0, le=1)  # with a class's shape, for a blob to be of it
    reach: int = Field(2, ge=1, le=32)  # pixels this near, of any colours, join one blob
    max_speed: int = Field(16, ge=1, le=1000)  # pixels a decision, across and down
    tilings: int = Field(8, ge=1, le=32)
    tiles: int = Field(8, ge=1, le=32)  # along each side of a plane


class Disco(ScreenEncoder):
    """A record is (objects, 3): class, x, y, with the classes in order."""

    Settings = DiscoSettings
    history = 2

    def __init__(
        self, settings: DiscoSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        super().__init__(settings, shape)
        self._settings = settings
        self.fitted = False
        (height, width), speed = shape, settings.max_speed
        # A plane's lowest x and y, and its width and height: positions, offsets, velocities.
        self._ranges = np.array(
            [
                (0, 0, width, height),
                (-width, -height, 2 * width, 2 * height),
                (-2 * speed, -2 * speed, 4 * speed + 1, 4 * speed + 1),
            ]
        )
        classes, side = settings.classes, settings.tiles + 1  # a shifted tiling needs one more
        self._on = np.zeros((classes * (classes + 2), settings.tilings, side, side), np.bool_)
        self.size = self._on.size

    def fit(self, play: Iterable[RandomStep]) -> None:
        steps = [RandomStep(step.view.copy(), step.first) for step in play]
        super().fit(steps)
        blobs = (self._blobs(step.view) for step in steps)
        self.classes = discover(blobs, self._settings.classes, self._settings.overlap)
        self.fitted = True

    def _blobs(self, screen: np.ndarray) -> Blobs:
        labels = np.where((screen ^ self.behind(screen)) < 2, np.uint8(IGNORED), np.uint8(0))
        return find_blobs(labels, self._settings.reach)

    def observe(self, view: np.ndarray) -> np.ndarray:
        blobs = self._blobs(view)
        return _objects(blobs.boxes, self.classes.classify(blobs))

    def features(self, records: Sequence[np.ndarray]) -> Sparse:
        now = records[-1]
        velocities = _velocities(records[0], now, self._settings.max_speed)
        return Sparse(_tile_code(now, velocities, self._settings.classes, self._ranges, self._on))

    def describe(self, index: int) -> str:
        plane, tiling, row, column = map(int, np.unravel_index(index, self._on.shape))
        settings = self._settings
        classes, tilings, tiles = settings.classes, settings.tilings, settings.tiles
        if plane < classes:
            kind, what = 0, f"the position of an object of class {plane}"
        else:
            pair, moving = divmod(plane - classes, 2)
            first, second = [(a, b) for b in range(classes) for a in range(b + 1)][pair]
            kind, what = 1 + moving, ("position", "velocity")[moving]
            what = f"the {what} of an object of class {second} relative to one of class {first}"
        spans = []
        for axis, (tile, shift) in enumerate(((column, tiling), (row, 3 * tiling % tilings))):
            low, length = self._ranges[kind, axis::2].tolist()
            start, stop = (
                -((shift - t * tilings) * length // (tiles * tilings)) for t in (tile, tile + 1)
            )
            spans.append(f"{'xy'[axis]} from {low + start} to {low + stop - 1}")
        return f"{what} has {' and '.join(spans)} (tiling {tiling})"

    def state(self) -> State:
        return super().state() | {"shapes": self.classes.shapes}

    def restore(self, state: State) -> None:
        super().restore(state)
        if len(state["shapes"]) > 2 * self._settings.classes:
            raise SpriterlError("there are more shapes than encoder.classes")
        self.classes = ShapeClasses(state["shapes"], self._settings.overlap)
        self.fitted = True


@kernel
def _objects(boxes: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Give the first blobs in reading order that have a class, at the centres of their boxes."""
    objects = np.empty((MAX_OBJECTS, 3), np.int64)
    n = 0
    for i in range(len(boxes)):
        if classes[i] >= 0 and n < MAX_OBJECTS:
            objects[n, 0] = classes[i]
            objects[n, 1] = (boxes[i, 1] + boxes[i, 3]) // 2
            objects[n, 2] = (boxes[i, 2] + boxes[i, 4]) // 2
            n += 1
    return objects[np.argsort(objects[:n, 0], kind="mergesort")]


@kernel
def _velocities(before: np.ndarray, now: np.ndarray, max_speed: int) -> np.ndarray:
    """Give each object's move from the nearest of its class a decision ago; 0 if none is near."""
    velocities = np.zeros((len(now), 2), np.int64)
    for i in range(len(now)):
        least = 2 * max_speed + 1
        for k in range(len(before)):
            dx, dy = now[i, 1] - before[k, 1], now[i, 2] - before[k, 2]
            near = max(abs(dx), abs(dy)) <= max_speed and abs(dx) + abs(dy) < least
            if near and now[i, 0] == before[k, 0]:
                velocities[i, 0], velocities[i, 1], least = dx, dy, abs(dx) + abs(dy)
    return velocities


@kernel
def _tile_code(
    objects: np.ndarray, velocities: np.ndarray, classes: int, ranges: np.ndarray, on: np.ndarray
) -> np.ndarray:
    """`on` is (planes, tilings, rows, columns), all False between calls.

    Tiling t is shifted by t / tilings of a tile across, and three times that down. Two objects of
    one class are a pair once, in reading order.
    """
    points = np.empty((len(objects) ** 2, 4), np.int64)  # range, plane, x, y
    n = 0
    for j in range(len(objects)):
        b, x, y = objects[j, 0], objects[j, 1], objects[j, 2]
        points[n] = 0, b, x, y
        n += 1
        for i in range(j):
            plane = classes + b * (b + 1) + 2 * objects[i, 0]
            dx, dy = velocities[j, 0] - velocities[i, 0], velocities[j, 1] - velocities[i, 1]
            points[n] = 1, plane, x - objects[i, 1], y - objects[i, 2]
            points[n + 1] = 2, plane + 1, dx, dy
            n += 2
    tilings, side, flags = on.shape[1], on.shape[2], on.ravel()
    steps = (side - 1) * tilings
    tile = np.arange(steps + tilings) // tilings
    down = 3 * np.arange(tilings) % tilings
    ids = np.empty(n * tilings, np.int64)
    found = 0
    for k in range(n):
        kind, plane = points[k, 0], points[k, 1]
        x = (points[k, 2] - ranges[kind, 0]) * steps // ranges[kind, 2]
        y = (points[k, 3] - ranges[kind, 1]) * steps // ranges[kind, 3]
        for t in range(tilings):
            row, column = tile[y + down[t]], tile[x + t]
            ids[found] = index = ((plane * tilings + t) * side + row) * side + column
            found += not flags[index]
            flags[index] = True
    flags[ids[:found]] = False
    return ids[:found]
