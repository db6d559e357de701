"""The record of one found object, which the finder's steps fill in, in turn."""

import numpy as np

MAX_THINGS = 96
MAX_KINDS = 128
UNKNOWN = 0
"""The kind of what has not been seen often enough to have its own."""
SHAPE = 6

THING = np.dtype(
    [
        # From `pieces`. Boxes are in the picture's pixels.
        *((name, "i4") for name in ("family", "x", "y", "width", "height")),
        ("shape", "f4", SHAPE),  # the same in a mirror; a difference of 1 makes another pose
        ("lean", "i4"),  # 0 to 8: the side that holds more of its pixels, across and down
        # From `tracks`.
        *((name, "i4") for name in ("track", "age", "missed", "moves", "home_x", "home_y")),
        *((name, "f4") for name in ("dx", "dy")),  # pixels a decision
        (
            "travelled",
            "i4",
        ),  # whether it has gone far from home, where it appeared, in several moves
        # From `kinds`. Until then, these are the track's last.
        *((name, "i4") for name in ("kind", "pose", "fixed")),
        ("known", "i4"),  # whether the kind is from a settled pose of this track's, not a guess
    ]
)
