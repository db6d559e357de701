"""This fits a table of weights, with a row for each feature, into about a given number of bytes.

The rows are turned onto their principal axes, and rounded to whole steps. A row that is used often
has grown long, so the step falls as 1 / √length. Rows that round to zero are left out. The size
comes about under zlib, since most numbers are small.
"""

import math
import warnings
import zlib

import numpy as np

from spriterl.core.state import State, nest, part

_ROUNDED = "/rounded/"
_MOST_STEPS = 32_000  # within int16
_SAMPLE = 8192  # rows, on which each try at the size is made
_TRIES = 12
_SAFE_BITS = 2.5  # for each weight; benchmarks/exported_play.py measures it


def compact(name: str, ids: np.ndarray, rows: np.ndarray, size: int) -> State:
    """Give `ids`, and the rows under `name` or else in a form for `expanded`.

    Any first rows that have no id stay exact.
    """
    if ids.nbytes + rows.nbytes <= size:
        return {"ids": ids, name: rows}
    exact, rows = np.split(rows, [len(rows) - len(ids)])
    if size < (safe := rows.size * _SAFE_BITS / 8):
        warnings.warn(
            f"in {size / 1e6:g} MB the weights are rounded coarsely, and the bot may play worse "
            f"than the run; {math.ceil(safe / 1e5) / 10:g} megabytes would avoid that",
            stacklevel=1,
        )
    axes = np.linalg.eigh((rows.T @ rows).astype(float))[1].astype(np.float32)
    lengths = np.linalg.norm(rows, axis=1)
    ids, rows, lengths = ids[lengths > 0], rows[lengths > 0] @ axes, lengths[lengths > 0]
    stride = max(len(ids) // _SAMPLE, 1)
    low, high = np.log2(lengths.max(initial=1e-20) ** 1.5) + np.array([-24, 2])
    for _ in range(_TRIES):
        middle = (low + high) / 2
        sample = _rounded(ids[::stride], rows[::stride], lengths[::stride], middle)
        taken = stride * len(zlib.compress(b"".join(a.tobytes() for a in sample.values())))
        low, high = (middle, high) if taken > size else (low, middle)
    rounded = _rounded(ids, rows, lengths, high) | {"axes": axes, "exact": exact}
    return {"ids": rounded.pop("ids")} | nest(**{name: nest(rounded=rounded)})


def _rounded(ids: np.ndarray, rows: np.ndarray, lengths: np.ndarray, coarseness: float) -> State:
    """Steps are powers of two. Like is put beside like: by step, by column and by byte."""
    powers = np.maximum(coarseness - np.log2(lengths) / 2, np.log2(lengths / _MOST_STEPS))
    steps = np.exp2(np.ceil(powers)).astype(np.float32)
    counts = np.rint(rows / steps[:, None]).astype(np.int16)
    order = np.lexsort((ids, steps))
    order = order[counts.any(1)[order]]
    folded = (counts << 1 ^ counts >> 15)[order].T  # 0, −1, 1, −2 … become 0, 1, 2, 3 …
    planes = np.array([folded & 255, folded >> 8 & 255], np.uint8)
    return {"ids": ids[order], "steps": steps[order], "planes": planes}


def expanded(state: State) -> State:
    """Give a state with plain rows in the place of each that `compact` rounded."""
    plain = {key: array for key, array in state.items() if _ROUNDED not in key}
    for name in {key.partition(_ROUNDED)[0] for key in state if _ROUNDED in key}:
        table = part(state, f"{name}/rounded")
        folded = table["planes"][0] | table["planes"][1].astype(np.uint16) << 8
        counts = (folded >> 1).astype(np.int16) ^ -(folded & 1).astype(np.int16)
        rows = (counts * table["steps"]).T @ table["axes"].T
        plain[name] = np.concatenate([table["exact"], rows])
    return plain


def expanded_bytes(state: State) -> int:
    """Give the size of what `expanded` would give, without making it."""
    total = sum(array.nbytes for array in state.values())
    for name in {key.partition(_ROUNDED)[0] for key in state if _ROUNDED in key}:
        table = part(state, f"{name}/rounded")
        width = max(*table["axes"].shape, table["planes"].shape[1])
        total += 4 * width * max(table["steps"].size, table["planes"].shape[2])
        total -= table["planes"].nbytes
    return total


def is_exact(state: State) -> bool:
    return not any(_ROUNDED in key for key in state)
