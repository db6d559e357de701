"""Footage is a user's frames: a folder of screenshots, an animated picture, or a video."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from spriterl.core.errors import SpriterlError
from spriterl.core.views import MAX_SIDE
from spriterl.perception.containers import is_cut_short
from spriterl.perception.screenshots import STILLS, screenshots

MAX_FRAMES = 10_000
VIDEOS = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".ogv", ".mpg", ".mpeg")
SUFFIXES = (*STILLS, ".gif", ".apng", *VIDEOS)
_WHITES = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)  # of grey that is deeper than a byte
_BACKDROPS = [(255, 255, 255), (0, 0, 0), (128, 128, 128), (255, 0, 255), (0, 255, 0), (0, 0, 255)]
_ALIKE = 64  # of a channel


class Footage:
    """The frames are read anew on each pass, so that they need not fit in memory.

    The first pass is made here. It finds any damage, and what all the frames must have in common.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        with _reading(path, "a folder"):
            self.names = screenshots(path) if path.is_dir() else []  # a film has none
        with _reading(path, "a film"):
            if path.is_file() and is_cut_short(path):
                raise SpriterlError(
                    f"{path} is cut short, as by a download or a recording that was stopped; get "
                    "the whole file, or save what there is as a new one"
                )
        self.count, self.seconds = 0, 0.1  # how many frames there are, and how long each lasts
        self._peak = 0.0
        self._clashes = np.zeros(len(_BACKDROPS), np.int64)
        self._shows = False  # some programs save every pixel with an alpha of 0
        sizes: dict[tuple[int, ...], str] = {}
        for name, pixels in self._decoded():
            if self.count == MAX_FRAMES:
                message = f"only the first {MAX_FRAMES:,} frames of {path} are used"
                warnings.warn(message, stacklevel=1)
                break
            self.count += 1
            sizes.setdefault(pixels.shape[:2], name)
            if len(sizes) > 1:
                first, other = (f"{n} is {w} × {h}" for (h, w), n in sizes.items())
                raise SpriterlError(f"the frames in {path} differ in size: {other}, but {first}")
            self._note(pixels)
        if self.count < 2:
            raise SpriterlError(
                f"{path} has {self.count} frames, and objects show only by moving: give a folder "
                "of PNG or JPEG screenshots, a GIF or a video"
            )

    def __iter__(self) -> Iterator[np.ndarray]:
        """Yield RGB. What is transparent gets the colour that the least of the rest is like."""
        white = next((white for white in _WHITES if white >= self._peak), self._peak)
        backdrop = _BACKDROPS[self._clashes.argmin()]
        for _, pixels in islice(self._decoded(), self.count):
            if pixels.ndim == 2:
                pixels = np.dstack([(pixels * (255 / white)).round().astype(np.uint8)] * 3)
            elif pixels.shape[2] == 4 and self._shows:
                canvas = Image.new("RGBA", pixels.shape[1::-1], backdrop)
                pixels = np.asarray(Image.alpha_composite(canvas, Image.fromarray(pixels)))
            yield pixels[..., :3]

    def _note(self, pixels: np.ndarray) -> None:
        if pixels.ndim == 2:
            self._peak = max(self._peak, float(pixels.max()))
        elif pixels.shape[2] == 4:
            shown = pixels[pixels[..., 3] > 0, :3]
            self._shows |= len(shown) > 0
            sample = shown[:: 1 + len(shown) // 10_000, None].astype(np.int16)
            self._clashes += (abs(sample - _BACKDROPS).max(axis=2) <= _ALIKE).sum(axis=0)

    def _decoded(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each frame's name, and its RGB, RGBA or deep grey."""
        if self._path.is_dir():
            return ((name, next(_pictures(self._path / name))) for name in self.names)
        film = self._video() if self._path.suffix.lower() in VIDEOS else _pictures(self._path)
        return ((f"frame {number}", pixels) for number, pixels in enumerate(film, 1))

    def _video(self) -> Iterator[np.ndarray]:
        import av

        # A relative name with a colon in it would be taken for an address.
        with _reading(self._path, "a video"), av.open(str(self._path.absolute())) as file:
            for stream in file.streams.video[:1]:
                if stream.codec_context is None:  # older PyAVs would crash on it
                    raise ValueError("it has no codec that FFmpeg knows")
                self.seconds = float(1 / (stream.average_rate or 30))
                for frame in file.decode(stream):
                    _check_size(self._path, frame.width, frame.height)
                    yield np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))


def _pictures(path: Path) -> Iterator[np.ndarray]:
    with _reading(path, "a picture"), Image.open(path) as image:
        _check_size(path, *image.size)
        for frame in ImageSequence.Iterator(image):
            upright = ImageOps.exif_transpose(frame) or frame
            if upright.mode.startswith(("I", "F")):  # Pillow would cut these off at 255
                yield np.nan_to_num(np.asarray(upright, np.float32)).clip(0)
                continue
            pixels = np.asarray(upright.convert("RGBA"))
            yield pixels if pixels[..., 3].min() < 255 else pixels[..., :3]


def _check_size(path: Path, *sides: int) -> None:
    if max(sides) > MAX_SIDE:
        raise SpriterlError(f"{path} is over the limit of {MAX_SIDE} pixels a side")


@contextmanager
def _reading(path: Path, what: str) -> Iterator[None]:
    try:
        yield
    except SpriterlError:
        raise
    except Exception as error:  # damage comes out of the decoders as errors of almost any class
        cause = error.strerror if isinstance(error, OSError) else None
        raise SpriterlError(
            f"cannot read {path} as {what}: {cause or f'it is damaged, or not one ({error})'}"
        ) from None
