"""Interference-n and Blur-n: changes to a game's picture that leave the game alone."""

import numpy as np

from spriterl.core.kernels import kernel

SPRITE = 16
"""The side of a foreign sprite, in pixels."""
SPEEDS = (1.0, 4.0)
"""The range of their speeds, in pixels a step."""


def paint(drawing: str, inks: dict[str, int]) -> np.ndarray:
    """A symmetric RGBA sprite from its left half: a word a row, a 0xRRGGBB ink a letter."""
    rgba = {letter: (*colour.to_bytes(3), 255) for letter, colour in inks.items()}
    rgba["."] = (0, 0, 0, 0)
    return np.array([[rgba[c] for c in row + row[::-1]] for row in drawing.split()], np.uint8)


_INKS = {"w": 0xF5F5F0, "k": 0x34303C, "r": 0xE63232, "R": 0x961E28, "o": 0xFF962D, "y": 0xFAE164}
_INKS |= {"g": 0x5AD250, "G": 0x238246, "b": 0x64B9FA, "B": 0x3755C8, "s": 0xAAB4BE, "n": 0x96643C}
_BUTTERFLY = """
    ........ .....s.. .BB...s. BbbB...n BbwbB..n BbbbbB.n BbybbbBn .BbbbbBn
    ..BBBBBn ...BbbBn ..BbbbBn .BbybB.n .BbbbB.n .BbbB... ..BB.... ........
"""
_LADYBIRD = """
    ....s... .....skk .....kwk s...kkkk .s.RrrrR ..RrwrrR ..RrrkkR sRrrrkkR
    .RkkrrrR .RkkrrrR sRrrrrrR ..RrkkrR ..RrkkrR .s.RrrrR s...RRRR ........
"""
_BALLOON = """
    .....rww ...rrwwo ..rrwwoo .Rrrwwoo .Rrwwwoo .Rrwwwoo .Rrrwwoo ..Rrwwoo
    ..RRrwwo ...RRswo ....RRso .....s.. .....s.. .....nyn .....nny ......nn
"""
_SAUCER = """
    ........ ........ ......bb .....bwb ....bwbg ....bbgk ....Bbgg ..ssswww
    .swwssss ssyssrss kssssssy .kkkssss ...kkkkk ....o..y ...o...o ........
"""
_FROG = """
    ........ ...www.. ...wkwG. ...wwwgg ..Gggggg ..GgRggg ..GggRRR g..Ggggg
    Gg.Gggyy .GgGgyyy ...Ggyyy .GGGgyyy GggGggyy GgG.GGgg .Gg..... gggg....
"""
FOREIGN = np.array([paint(d, _INKS) for d in (_BUTTERFLY, _LADYBIRD, _BALLOON, _SAUCER, _FROG)])


class Interference:
    """Foreign sprites that drift over the picture and bounce off its edges.

    Their places follow from the time alone, so it does not matter which frames get drawn.
    """

    def __init__(self, count: int, shape: tuple[int, ...], rng: np.random.Generator) -> None:
        self._room = np.array(shape[:2]) - SPRITE
        self._kinds = np.resize(rng.permutation(len(FOREIGN)), count)
        self._starts = rng.random((count, 2)) * self._room
        angles = rng.uniform(0, 2 * np.pi, count)
        speeds = rng.uniform(*SPEEDS, (count, 1))
        self._velocities = speeds * np.column_stack([np.sin(angles), np.cos(angles)])

    def corners(self, time: int) -> np.ndarray:
        """Each sprite's top-left (row, column)."""
        unfolded = (self._starts + time * self._velocities) % (2 * self._room)
        return (self._room - abs(unfolded - self._room)).astype(np.int64)

    def apply(self, frame: np.ndarray, time: int) -> None:
        """Draw them on an RGB frame, in place."""
        if len(self._kinds):
            _overlay(frame, FOREIGN, self._kinds, self.corners(time))


class Blur:
    """Gaussian blur with a kernel of `size` × `size` pixels; 0 and 1 change nothing.

    σ is OpenCV's default for the size. An even kernel reaches one pixel further up and left than
    down and right. The picture's edge pixels repeat beyond it.
    """

    def __init__(self, size: int, shape: tuple[int, ...]) -> None:
        sigma = 0.3 * ((size - 1) / 2 - 1) + 0.8
        weights = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
        self._weights = (weights / weights.sum()).astype(np.float32)
        self._source = np.empty((shape[0], shape[1] * 3), np.uint8)

    def apply(self, frame: np.ndarray) -> None:
        """Blur a contiguous RGB frame, in place."""
        if len(self._weights) > 1:
            lines = frame.reshape(self._source.shape)
            self._source[:] = lines
            _convolve(self._source, self._weights, lines)


@kernel
def _overlay(frame: np.ndarray, sprites: np.ndarray, kinds: np.ndarray, at: np.ndarray) -> None:
    for i, kind in enumerate(kinds):
        for y in range(SPRITE):
            for x in range(SPRITE):
                if sprites[kind, y, x, 3]:
                    for channel in range(3):
                        frame[at[i, 0] + y, at[i, 1] + x, channel] = sprites[kind, y, x, channel]


@kernel
def _convolve(source: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """Filter down the columns, then along the rows. Pictures are (H, 3 W), so loops vectorise."""
    height, length = source.shape
    before = len(weights) // 2
    padded = np.empty(length + 6 * before, np.float32)
    middle = padded[3 * before : 3 * before + length]
    total = np.empty(length, np.float32)
    for y in range(height):
        middle[:] = 0
        for k, weight in enumerate(weights):
            line = source[min(max(y + k - before, 0), height - 1)]
            for x in range(length):
                middle[x] += weight * np.float32(line[x])
        for x in range(3 * before):
            padded[x] = middle[x % 3]
            padded[3 * before + length + x] = middle[length - 3 + x % 3]
        total[:] = 0.5  # so that the cast rounds
        for k, weight in enumerate(weights):
            shifted = padded[3 * k :]
            for x in range(length):
                total[x] += weight * shifted[x]
        for x in range(length):
            out[y, x] = np.uint8(total[x])
