"""A lossless code for frames: only the 8-byte words that differ from a reference frame.

A record is uint32 pairs, (number of edges, 0) and then (start, stop) for each run of changed
words, followed by those words. A game's frames are mostly background, and this decodes by copying.
"""

import numpy as np

from spriterl.core.kernels import kernel

_WORD = 8


class Difference:
    """Compresses uint8 frames that have the shape of `reference`."""

    def __init__(self, reference: np.ndarray) -> None:
        self.reference = reference
        self._words = _as_words(reference)

    def compress(self, frame: np.ndarray) -> np.ndarray:
        """The frame's record, as flat bytes."""
        words = _as_words(frame)
        changed = words != self._words
        edges = np.flatnonzero(np.diff(changed, prepend=False, append=False))
        header = np.concatenate([[len(edges), 0], edges]).astype(np.uint32)
        return np.concatenate([header.view(np.uint8), words[changed].view(np.uint8)])

    def expand(self, record: np.ndarray) -> np.ndarray:
        """The frame that `compress` was given."""
        frame = _patched(self._words, record.view(np.uint32), record.view(np.uint64))
        return frame.view(np.uint8)[: self.reference.size].reshape(self.reference.shape)


def _as_words(frame: np.ndarray) -> np.ndarray:
    words = np.zeros(-(-frame.size // _WORD), np.uint64)
    words.view(np.uint8)[: frame.size] = frame.ravel()
    return words


@kernel
def _patched(reference: np.ndarray, header: np.ndarray, words: np.ndarray) -> np.ndarray:
    """`header` and `words` are one record, read as uint32 and as uint64."""
    frame = reference.copy()
    position = 1 + header[0] // 2
    for edge in range(2, 2 + header[0], 2):
        for index in range(header[edge], header[edge + 1]):
            frame[index] = words[position]
            position += 1
    return frame
