"""IMAGE (Chen, Yuan and Li, 2019) and DQN (Mnih et al., 2013) learn from raw frames."""

from collections.abc import Iterable, Sequence

import numpy as np
import PIL.Image

from spriterl.agents.deep.dense import DenseEncoder
from spriterl.agents.deep.frames import median_frame, sample_frames
from spriterl.core.interfaces import RandomStep, View
from spriterl.core.kernels import kernel
from spriterl.core.settings import PositiveCount, Settings
from spriterl.core.state import State

_DQN_SIZE = (84, 84)
_WORD = 8


class ImageSettings(Settings):
    fit_frames: PositiveCount = 2_000
    """Their median is what records are compressed against. It never changes the features."""


class Image(DenseEncoder):
    """The features are the frame. A record is its difference from the usual frame."""

    Settings = ImageSettings
    view: View = "rgb"
    binary = False

    def __init__(
        self, settings: ImageSettings, shape: tuple[int, ...], rng: np.random.Generator
    ) -> None:
        picture = self.picture(np.zeros(shape, np.uint8))
        rows, columns, channels = picture.shape
        self.shape = (rows, columns, channels * self.history)
        self.size = picture.size * self.history
        self.fit_frames = settings.fit_frames
        self._code = Difference(picture)

    def picture(self, view: np.ndarray) -> np.ndarray:
        """Give what is kept of a view."""
        return view

    def fit(self, play: Iterable[RandomStep]) -> None:
        self._code = Difference(self.picture(median_frame(sample_frames(play, 128))))

    def observe(self, view: np.ndarray) -> np.ndarray:
        return self._code.compress(self.picture(view))

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        return self._code.expand(records[-1])

    def state(self) -> State:
        return {"reference": self._code.reference}

    def restore(self, state: State) -> None:
        self._code = Difference(state["reference"].copy())


class FrameStack(Image):
    """DQN reads four grey frames, the newest last. Those before the episode's start are black."""

    history = 4

    def picture(self, view: np.ndarray) -> np.ndarray:
        grey = PIL.Image.fromarray(view).convert("L")
        return np.asarray(grey.resize(_DQN_SIZE, PIL.Image.Resampling.BILINEAR))[..., None]

    def features(self, records: Sequence[np.ndarray]) -> np.ndarray:
        stack = np.zeros(self.shape, np.uint8)
        for channel, record in enumerate(records, self.history - len(records)):
            stack[..., channel] = self._code.expand(record)[..., 0]
        return stack


class Difference:
    """This lossless code keeps the 8-byte words of a uint8 frame that differ from `reference`.

    A record is uint32 pairs, (number of edges, 0) and then (start, stop) for each run of changed
    words, followed by those words. Frames are mostly background, and this decodes by copying.
    """

    def __init__(self, reference: np.ndarray) -> None:
        self.reference = reference
        self._words = _as_words(reference)

    def compress(self, frame: np.ndarray) -> np.ndarray:
        """Give the frame's record, as flat bytes."""
        words = _as_words(frame)
        changed = words != self._words
        edges = np.flatnonzero(np.diff(changed, prepend=False, append=False))
        header = np.concatenate([[len(edges), 0], edges]).astype(np.uint32)
        return np.concatenate([header.view(np.uint8), words[changed].view(np.uint8)])

    def expand(self, record: np.ndarray) -> np.ndarray:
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
