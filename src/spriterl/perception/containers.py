"""A film that is cut short ends before its container says that it does.

FFmpeg and Pillow stop at such an end with no word. So this goes by the lengths in bytes that the
container gives, since the frame rate may vary and the duration may be absent, or the sound's.
"""

import mmap
import re
import struct
from collections.abc import Callable
from pathlib import Path


def is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(256)
        find_end = next((end for mark, end in _CONTAINERS if re.match(mark, start, re.S)), None)
        if not find_end:
            return False
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            try:
                return find_end(data) > len(data)
            except (IndexError, struct.error):  # it ends inside a header, or before its end mark
                return True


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
