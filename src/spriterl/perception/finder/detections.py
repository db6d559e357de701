"""A detection is the record of one found object. The finder's stages fill it in, in turn.

Python makes the arrays of these. One that a kernel returns has a copy of the dtype, which Numba
then compares, field by field, at every later call. Checkpoints store the layout.
"""

import numpy as np

MAX_DETECTIONS = 96
MAX_KINDS = 128
UNKNOWN = 0  # the kind of what has not been seen often enough to have its own
SHAPE = 6
INK_BITS = 32

DETECTION = np.dtype(
    [
        # From `pieces`. Boxes are in the picture's pixels.
        *((name, "i4") for name in ("family", "x", "y", "width", "height")),
        ("shape", "f4", SHAPE),  # the same in a mirror; a difference of 1 makes another pose
        ("lean", "i4"),  # 0 to 8: its heavier side across, and the same down
        ("slant", "f4"),  # the slope of x on y over its pixels, which shows a turn under a pixel
        # From `tracks`.
        *((name, "i4") for name in ("track", "age", "missed", "home_x", "home_y")),
        *((name, "i4") for name in ("moves", "changes")),  # counts; growing is a change too
        *((name, "f4") for name in ("dx", "dy", "turn")),  # a decision; the turn is of the slant
        ("growth", "i4"),  # 0 to 8: whether its width and its height fell, stayed or rose
        ("travelled", "i4"),  # whether it has gone far from home, where it appeared, or is restless
        # From `poses`. Until then, these are the track's last.
        *((name, "i4") for name in ("kind", "pose", "fixed")),
        ("display", "i4"),  # whether it is fixed in one of its family's few usual places
        ("known", "i4"),  # whether the kind is from a settled pose of this track's, not a guess
        ("inks", "u4"),  # from `pieces`: a bit for each ink that it has, modulo INK_BITS
    ]
)
