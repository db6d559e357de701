"""Films that are cut short are refused, and whole ones never are."""

from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from PIL import Image

from spriterl import SpriterlError
from spriterl.perception.footage import VIDEOS, Footage

COUNT = 12
PICTURES = np.random.default_rng(0).integers(256, size=(COUNT, 32, 48, 3), dtype=np.uint8)
CODECS = {  # of the picture and the sound
    ".mp4": ("libx264", "aac"),
    ".m4v": ("libx264", "aac"),
    ".mov": ("libx264", "aac"),
    ".mkv": ("libx264", "aac"),
    ".webm": ("libvpx", "libopus"),
    ".avi": ("mpeg4", "mp2"),
    ".wmv": ("wmv2", "mp2"),
    ".flv": ("flv", "aac"),
    ".ogv": ("libvpx", "libopus"),
    ".mpg": ("mpeg1video", "mp2"),
    ".mpeg": ("mpeg2video", "mp2"),
}
FRAGMENTS = {"movflags": "frag_keyframe+empty_moov"}


def video(path, live=False, sound=False, uneven=False, container=None, options=None):
    """A `live` one is written with no seeking, so that its header has no duration and no size."""
    picture_codec, sound_codec = CODECS[path.suffix]
    if live and picture_codec == "libx264" and path.suffix != ".mkv":
        options = FRAGMENTS
    with path.open("wb") as raw:
        target = SimpleNamespace(write=raw.write, name=path.name) if live else raw
        with av.open(target, "w", container, options=options) as file:
            stream = file.add_stream(picture_codec, 25, width=48, height=32)
            track = file.add_stream(sound_codec, 48000) if sound else None
            for number, picture in enumerate(PICTURES):
                frame = av.VideoFrame.from_ndarray(picture)
                frame.pts, frame.time_base = (
                    number**2 // 4 + number if uneven else number,
                    Fraction(1, 25),
                )
                file.mux(stream.encode(frame))
            file.mux(stream.encode())
            if track:
                silence = np.zeros((2, 3 * 48000), np.float32)
                frame = av.AudioFrame.from_ndarray(silence, "fltp", "stereo")
                frame.sample_rate, frame.pts = 48000, 0
                file.mux([*track.encode(frame), *track.encode()])
    return path


def animation(path):
    first, *others = map(Image.fromarray, PICTURES)
    first.save(path, save_all=True, append_images=others)
    return path


def cuts_read_in_part(path):
    """Return the lengths, of 100 that are tried, at which frames are lost with no word."""
    data, silent = path.read_bytes(), []
    for length in range(0, len(data), len(data) // 100 | 1):
        path.write_bytes(data[:length])
        try:
            if Footage(path).count < COUNT:
                silent.append(length)
        except SpriterlError as error:
            assert str(path) in str(error)
    return silent


@pytest.mark.parametrize("suffix", VIDEOS)
@pytest.mark.parametrize("live", [False, True], ids=["finished", "live"])
def test_a_whole_video_is_read_with_an_uneven_rate_and_longer_sound(suffix, live, tmp_path):
    path = video(tmp_path / f"play{suffix}", live, sound=True, uneven=True)
    assert Footage(path).count == COUNT


@pytest.mark.parametrize("suffix", [*VIDEOS, ".gif", ".apng", ".webp"])
def test_a_film_may_have_bytes_appended_but_none_cut_off(suffix, tmp_path):
    path = (video if suffix in VIDEOS else animation)(tmp_path / f"play{suffix}")
    data = path.read_bytes()
    path.write_bytes(data + b"a signature of some program")
    assert Footage(path).count == COUNT
    path.write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(SpriterlError, match="is cut short"):
        Footage(path)
    path.write_bytes(data)
    assert cuts_read_in_part(path) == []


@pytest.mark.parametrize(
    ("suffix", "how"),
    [
        *((suffix, {"live": True}) for suffix in (".mp4", ".mkv", ".webm", ".avi", ".flv", ".ogv")),
        (".mp4", {"options": {"movflags": "frag_every_frame+empty_moov"}}),
        (".mpeg", {"container": "vob"}),
        (".mpeg", {"container": "mpegts"}),
    ],
)
def test_a_stream_with_no_total_length_is_refused_if_cut_inside_a_packet(suffix, how, tmp_path):
    path = video(tmp_path / f"play{suffix}", **how)
    assert Footage(path).count == COUNT
    assert len(cuts_read_in_part(path)) <= 2  # a cut may fall between two packets


def test_a_gif_that_is_cut_between_two_frames_is_refused(tmp_path):
    data = animation(path := tmp_path / "play.gif").read_bytes()
    path.write_bytes(data[: data.rindex(b"\0!\xf9\x04") + 1])
    with pytest.raises(SpriterlError, match="is cut short"):
        Footage(path)
