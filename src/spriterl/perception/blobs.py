"""A blob is the pixels with one label that are near each other, directly or through others."""

from typing import NamedTuple

import numpy as np

from spriterl.core.kernels import kernel, leaf

IGNORED = 255  # the label of pixels that belong to no blob; all other labels are below 128


class Blobs(NamedTuple):
    boxes: np.ndarray  # (blobs, 5) int64: label, left, top, right, bottom; inclusive, reading order
    runs: np.ndarray  # (runs, 4) int64: blob, y, left, right, of each span of pixels along a row


def find_blobs(labels: np.ndarray, reach: int) -> Blobs:
    """Two pixels of (H, W) uint8 `labels` join if they are within `reach` across and down."""
    return join_runs(runs_of(labels, IGNORED), labels.shape[1], reach)


def join_runs(runs: np.ndarray, width: int, reach: int) -> Blobs:
    """Do the same from int64 rows of label, y, left, right in reading order. It overwrites them."""
    return Blobs(*blobs_of(runs, width, reach))


@kernel
def runs_of(labels: np.ndarray, ignored: int) -> np.ndarray:
    """Return rows of label, y, left and right, in reading order, of all but the ignored label."""
    height, width = labels.shape
    runs = np.empty((labels.size, 4), np.int64)
    starts = np.zeros(width + 1, np.int64)
    n = pieces = 0
    for y in range(height):
        changed = y == 0
        for x in range(np.uint64(width)):
            changed |= labels[y, x] != labels[y - 1, x]
        if changed:  # many rows repeat the one above
            pieces = 1
            for x in range(np.uint64(1), np.uint64(width)):
                starts[np.uint64(pieces)] = x
                pieces += labels[y, x] != labels[y, x - np.uint64(1)]
            starts[pieces] = width
        for k in range(pieces):
            if labels[y, starts[k]] != ignored:
                runs[n, 0], runs[n, 1] = labels[y, starts[k]], y
                runs[n, 2], runs[n, 3] = starts[k], starts[k + 1] - 1
                n += 1
    return runs[:n]


@leaf
def root_of(parent: np.ndarray, run: int) -> int:
    """Find a run's root in a union-find forest, and halve the path to it."""
    while parent[run] != run:
        parent[run] = parent[parent[run]]
        run = parent[run]
    return run


@kernel
def blobs_of(runs: np.ndarray, width: int, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """This is `join_runs` for kernels: union-find over runs, where a root is its blob's first run.

    `latest` is the last run of each label in each column. An older one there that is still within
    reach is within reach of that run too, so it need not be looked at.
    """
    parent = np.empty(len(runs), np.int64)
    latest, met = np.empty((128, width), np.int32), np.zeros(128, np.bool_)
    for run in range(len(runs)):
        label, y, left, right = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        if not met[label]:  # few labels are there, and clearing all would empty the CPU's cache
            latest[label], met[label] = -1, True
        root = parent[run] = run
        seen = -1
        for x in range(np.uint64(max(left - reach, 0)), np.uint64(min(right + reach + 1, width))):
            if latest[label, x] != seen:
                seen = latest[label, x]
                if seen >= 0 and runs[seen, 1] >= y - reach:
                    other = root_of(parent, seen)
                    parent[max(root, other)] = root = min(root, other)
        for x in range(np.uint64(left), np.uint64(right + 1)):
            latest[label, x] = run
    boxes = np.empty((len(runs), 5), np.int64)
    n = 0
    for run in range(len(runs)):
        label, y, left, right = runs[run, 0], runs[run, 1], runs[run, 2], runs[run, 3]
        if parent[run] == run:
            blob = n
            boxes[blob, 0], boxes[blob, 1], boxes[blob, 2], boxes[blob, 3] = label, left, y, right
            n += 1
        else:
            blob = runs[parent[run], 0]  # an earlier run, which has its blob by now
            boxes[blob, 1], boxes[blob, 3] = min(boxes[blob, 1], left), max(boxes[blob, 3], right)
        boxes[blob, 4], runs[run, 0] = y, blob
    return boxes[:n], runs
