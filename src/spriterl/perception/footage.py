"""Footage is a user's frames: a folder of screenshots, an animated picture, or a video."""

import mmap
import re
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from spriterl.core.errors import SpriterlError
from spriterl.core.views import MAX_SIDE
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
        if path.is_file():
            _check_whole(path)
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


def _check_whole(path: Path) -> None:
    """Refuse a film that ends before its container says that it does.

    FFmpeg and Pillow stop at such an end with no word. This goes by the lengths in bytes that the
    container gives, since the frame rate may vary and the duration may be absent, or the sound's.
    """
    with _reading(path, "a film"), path.open("rb") as file:
        start = file.read(256)
        find_end = next((end for mark, end in _CONTAINERS if re.match(mark, start, re.S)), None)
        if not find_end:
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                whole = find_end(data) <= len(data)
            except (IndexError, struct.error):  # it ends inside a header, or before its end mark
                whole = False
    if not whole:
        raise SpriterlError(
            f"{path} is cut short, as by a download or a recording that was stopped; get the "
            "whole file, or save what there is as a new one"
        )


# Each of these returns the least length that a whole file can have. Bytes that are no part of the
# container end the search, since some programs append their own.


def _matroska_end(data: mmap.mmap) -> int:
    """A live recording leaves the sizes of its segment and clusters unknown, but not of blocks."""
    at = 0
    while at < len(data) and data[at] >= 0x10:
        segment = data[at : at + 4] == b"\x18\x53\x80\x67"
        at += 9 - data[at].bit_length()  # past the id
        width = 9 - data[at].bit_length()
        unknown = 2 ** (7 * width) - 1
        size = int.from_bytes(data[at : at + width]) & unknown
        at += width
        if size != unknown:
            at += size
            if segment:
                break
    return at


def _mp4_end(data: mmap.mmap) -> int:
    at = 0
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        if size == 1:
            (size,) = struct.unpack_from(">Q", data, at + 8)
        if size < 8 or (at + size > len(data) and name not in (b"mdat", b"moof", b"moov")):
            break
        at += size
        if name == b"moof" and at + 8 > len(data):  # a fragment's frames must follow its header
            return at + 8
    return at


def _riff_end(data: mmap.mmap) -> int:
    """A large AVI is several RIFF chunks. One that was streamed has sizes only for its frames."""
    at, streamed = 0, False
    while re.match(rb"[\w ]{4}" if streamed else b"RIFF", data[at : at + 4]):
        name, size = struct.unpack_from("<4sI", data, at)
        if name in (b"RIFF", b"LIST") and size in (0, 2**32 - 1):
            at, streamed = at + 12, True
        elif at + 8 + size >= len(data):  # the last chunk may lack its padding
            return int(at + 8 + size)
        else:
            at += 8 + size + size % 2
    return at


def _asf_end(data: mmap.mmap) -> int:
    """The frames follow the header, in one object. A streamed file gives no size for it."""
    (header,) = struct.unpack_from("<Q", data, 16)
    (frames,) = struct.unpack_from("<Q", data, header + 16)
    return int(header + frames)


def _flv_end(data: mmap.mmap) -> int:
    at = struct.unpack_from(">I", data, 5)[0] + 4
    while at < len(data) and data[at] in (8, 9, 18):  # sound, picture and metadata
        at += 15 + struct.unpack_from(">I", data, at)[0] % 2**24
    if stated := re.search(rb"\0\x08filesize\0(.{8})", data[:4096], re.S):
        at = max(at, struct.unpack(">d", stated[1])[0])
    return int(at)


def _ogg_end(data: mmap.mmap) -> int:
    at, ended = 0, False
    while data[at : at + 4] == b"OggS":
        ended, segments = bool(data[at + 5] & 4), data[at + 26]
        at += 27 + segments + sum(data[at + 27 : at + 27 + segments])
    return at if ended else at + 27  # the last page says that it is the last


def _program_stream_end(data: mmap.mmap) -> int:
    at = 0
    while data[at : at + 3] == b"\0\0\1" and data[at + 3] >= 0xBA:
        if data[at + 3] > 0xBA:
            at += 6 + struct.unpack_from(">H", data, at + 4)[0]
        else:  # a pack's header, which is longer in MPEG-2, and which something must follow
            at += 14 + data[at + 13] % 8 if data[at + 4] >> 6 == 1 else 12
            if at + 4 > len(data):
                return at + 4
    return at


def _transport_stream_end(data: mmap.mmap) -> int:
    return len(data) + -len(data) % 188  # a packet's bytes


def _gif_end(data: mmap.mmap) -> int:
    def palette_bytes(flags: int) -> int:
        return 6 << flags % 8 if flags & 0x80 else 0

    at = 13 + palette_bytes(data[10])
    while data[at] in b"!,":  # an extension or a frame; the end mark is ";"
        at += 2 if data[at] == ord("!") else 11 + palette_bytes(data[at + 9])
        while data[at]:
            at += 1 + data[at]
        at += 1
    return at


def _png_end(data: mmap.mmap) -> int:
    at, name = 8, b""
    while name != b"IEND":
        size, name = struct.unpack_from(">I4s", data, at)
        at += 12 + size
    return at


_CONTAINERS: list[tuple[bytes, Callable[[mmap.mmap], int]]] = [
    (b"\x1a\x45\xdf\xa3", _matroska_end),
    (b"....(ftyp|moov|mdat|wide|free)", _mp4_end),
    (b"RIFF", _riff_end),
    (b"\x30\x26\xb2\x75", _asf_end),
    (b"FLV", _flv_end),
    (b"OggS", _ogg_end),
    (b"\0\0\1\xba", _program_stream_end),
    (b"GIF8", _gif_end),
    (b"G.{187}G", _transport_stream_end),
    (b"\x89PNG", _png_end),
]
"""This gives each container's first bytes as a pattern, since a file's suffix may mislead."""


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
