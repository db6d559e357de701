"""A user's frames: a folder of screenshots, or a GIF."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageSequence

from spriterl.core.errors import SpriterlError
from spriterl.core.names import natural
from spriterl.core.views import MAX_SIDE

MAX_FRAMES = 10_000
STILLS = (".png", ".jpg", ".jpeg")


class Footage:
    """Its frames are read anew on each pass, so that they need not fit in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.names: list[str] = []
        """Of the screenshots, in order; a GIF has none."""
        if path.is_dir():
            self.names = sorted(map(str, _screenshots(path)), key=natural)
            count = len(self.names)
        else:
            with _opened(path) as film:
                count = getattr(film, "n_frames", 1)
        if not 2 <= count <= MAX_FRAMES:
            raise SpriterlError(
                f"{path} has {count:,} frames, and should have from 2 to {MAX_FRAMES:,}: "
                "PNG or JPEG files in a folder, or the frames of a GIF"
            )
        self.count, sizes = count, dict[tuple[int, int], str]()
        for name in self.names:
            with _opened(path / name) as image:
                sizes.setdefault(image.size, name)
            if len(sizes) > 1:
                first, other = (f"{n} is {w} × {h}" for (w, h), n in sizes.items())
                raise SpriterlError(
                    f"the screenshots in {path} differ in size: {other}, but {first}"
                )

    def __iter__(self) -> Iterator[np.ndarray]:
        for file in [self._path / name for name in self.names] or [self._path]:
            with _opened(file) as image:
                for frame in [image] if self.names else ImageSequence.Iterator(image):
                    yield np.asarray(frame.convert("RGBA"))[..., :3]


def _screenshots(folder: Path) -> Iterator[str]:
    for path in folder.iterdir():
        if path.suffix.lower() in STILLS and not path.name.startswith(".") and path.is_file():
            yield path.name


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path) as image:
            if max(image.size) > MAX_SIDE:
                raise SpriterlError(f"{path} is over the limit of {MAX_SIDE} pixels a side")
            yield image
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise SpriterlError(f"cannot read {path} as a picture: {error}") from None
