"""Finding the numbers that a game shows, and what each read in trial play."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain, pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np
from PIL import Image

from spriterl.core.interfaces import Box
from spriterl.games.screen_score import glyphs
from spriterl.games.screen_score.glyphs import Glyph, distances
from spriterl.games.screen_score.reader import Reader, Reading, margin
from spriterl.games.screen_score.recognition import FULL
from spriterl.games.screen_score.settings import Digits
from spriterl.games.screen_score.trial import Trial

_SEARCHED = 12  # pictures that are searched whole
_THRESHOLDS = (100, 155, 40, 210)  # of red, green or blue: one lies between ink and background
_LOWEST, _HIGHEST = 5, 160  # pixels, of a digit
_LARGE, _LOWEST_IF_LARGE = 500, 7  # pixels, of a picture's longer side and of its digits
_WIDEST = 3  # heights, of a digit. Atari's pixels are wide.
_FEW_COLOURS = 64
_LEAST_CONTRAST = 60
# Strokes with this share of pure ink lose little if only colours very near theirs count as ink,
# and scenery that shows through an outlined glyph is then left out.
_SOLID, _SOLID_CONTRAST = 0.7, 180
_LEAST_SIGHTINGS = 2  # of the searched pictures
_MOST_TRIED, _MOST_FOLLOWED = 80, 14
_LONE_PITCH = 1.3  # widths of a digit, where no two have been seen side by side
_FARTHEST_NEIGHBOUR = 2.2  # widths


class Candidate(NamedTuple):
    """A number on the screen, with a reading, or None, for each picture of the trial."""

    digits: Digits
    box: Box
    """The box that holds its readings."""
    idle: list[Reading | None]
    played: list[list[Reading | None]]
    samples: list[tuple[Reading, np.ndarray]]
    """A few of its readings with their pictures, from the shortest to the longest."""


def candidates(trial: Trial, within: Box | None) -> list[Candidate]:
    """Search a few of the trial's pictures for numbers, and read each number in all of them."""
    pictures = [*chain(*trial.played)]
    pictures = [picture for picture in pictures if picture.shape == pictures[-1].shape]
    places = np.linspace(len(pictures) - 1, 0, min(_SEARCHED, len(pictures)), False, dtype=int)
    numbers = _numbers([pictures[place] for place in places], within)
    found = (_followed(digits, trial) for digits in numbers)
    return [one for one in found if one and (not within or one.digits.lies_in(within))]


def _numbers(pictures: list[np.ndarray], within: Box | None) -> list[Digits]:
    """Give one `Digits` for each number, the most promising first."""
    numbers: list[tuple[float, Digits, Box]] = []
    for digits in _steady_digits(pictures, within)[:_MOST_TRIED]:
        if any(_is_part_of(digits, other, box) for _, other, box in numbers):
            continue
        reader = Reader(_measured(digits, pictures))
        readings = [r for picture in pictures if (r := reader.read(reader.strip.of(picture)))]
        if len(readings) >= _LEAST_SIGHTINGS:
            numbers.append((_promise(readings), reader.digits, _extent(reader, readings)))
    numbers.sort(key=lambda number: -number[0])
    return [digits for _, digits, _ in numbers[:_MOST_FOLLOWED]]


def _promise(readings: list[Reading]) -> float:
    """Scenery that looks like digits is seldom clear, and bars and walls read as ones."""
    values = [reading.value for reading in readings if reading.whole and reading.sure]
    telling = sum(not set(f"{value:.0f}") <= {"1"} for value in values)
    return (telling + 0.1 * len(values)) * (2 if len(set(values)) > 1 or 0 in values else 1)


def _steady_digits(pictures: list[np.ndarray], within: Box | None) -> list[Digits]:
    """List the places where a digit stands in several pictures, the plainest first."""
    height, width = pictures[0].shape[:2]
    region = _widened(within) if within else Box(0, 0, width, height)
    sightings: dict[tuple[int, ...], dict[int, Digits]] = defaultdict(dict)
    for number, picture in enumerate(pictures):
        for light, seen in _sightings(region.of(picture)):
            seen = seen._replace(x=seen.x + region.x, y=seen.y + region.y)
            sightings[seen.x // seen.height, seen.y, seen.height, light].setdefault(number, seen)
    steady = [[*seen.values()] for seen in sightings.values() if len(seen) >= _LEAST_SIGHTINGS]
    steady.sort(key=lambda seen: -sum(digits.contrast for digits in seen) * seen[0].height ** 0.5)
    return [sorted(seen, key=lambda digits: digits.pitch)[len(seen) // 2] for seen in steady]


def _widened(box: Box) -> Box:
    """A user's box may cut its digits."""
    spare = max(box.height // 2, 4)
    left, top = max(box.x - spare, 0), max(box.y - spare, 0)
    return Box(left, top, box.x + box.width + spare - left, box.y + box.height + spare - top)


def _is_part_of(digits: Digits, other: Digits, box: Box) -> bool:
    unlike = sum(abs(a - b) for a, b in zip(digits.ink, other.ink, strict=True))
    alike = abs(digits.height - other.height) <= max(other.height // 5, 1)
    return alike and digits.lies_in(box) and unlike < other.contrast / 2


def _sightings(picture: np.ndarray) -> Iterator[tuple[bool, Digits]]:
    """Yield each shape that looks like a digit, and whether it is light on dark."""
    fits = partial(_may_be_digit, _LOWEST if max(picture.shape) < _LARGE else _LOWEST_IF_LARGE)
    places = set()
    for light, mask in _masks(picture):
        for glyph in glyphs.pieces(mask * np.uint8(FULL), fits):
            place = glyph.left, glyph.top, glyph.width, glyph.height
            if place not in places and glyph.character.isdigit():
                places.add(place)
                ink, contrast = _ink_of(glyph, picture)
                pitch = round(_LONE_PITCH * max(glyph.width, glyph.height // 2))
                if contrast >= _LEAST_CONTRAST:
                    x = glyph.left + glyph.width // 2
                    yield light, Digits(x, glyph.top, glyph.height, pitch, ink, contrast)


def _masks(picture: np.ndarray) -> Iterator[tuple[bool, np.ndarray]]:
    """Yield the pixels above and below each threshold, also with gaps of one row bridged."""
    is_pixel_art = Image.fromarray(picture).getcolors(_FEW_COLOURS) is not None
    may_be_interlaced = is_pixel_art and max(picture.shape) < _LARGE
    tried = set()
    for threshold in _THRESHOLDS:
        for above in np.ascontiguousarray(np.moveaxis(picture, 2, 0)) > threshold:
            if (key := np.packbits(above).tobytes()) in tried:
                continue
            tried.add(key)
            for light, mask in ((True, above), (False, ~above)):
                yield light, mask
                if may_be_interlaced:
                    bridged = mask.copy()
                    bridged[1:-1] |= mask[:-2] & mask[2:]
                    yield light, bridged


def _may_be_digit(lowest: int, height: int, width: int) -> bool:
    return lowest <= height <= _HIGHEST and height / 16 <= width <= _WIDEST * height


def _ink_of(glyph: Glyph, picture: np.ndarray) -> tuple[tuple[int, ...], int]:
    """Give the glyph's purest colour, and that colour's distance from what surrounds it."""
    own = picture[glyph.top : glyph.bottom, glyph.left : glyph.right][glyph.ink > 0]
    near = picture[
        max(glyph.top - 2, 0) : glyph.bottom + 2, max(glyph.left - 2, 0) : glyph.right + 2
    ]
    rim = np.concatenate([near[0], near[-1], near[:, 0], near[:, -1]])
    away = distances(own, np.sort(rim, 0)[len(rim) // 2])
    ink = own[np.argsort(away, kind="stable")[len(own) * 9 // 10]]
    return tuple(ink.tolist()), int(np.sort(distances(rim, ink))[len(rim) // 2])


def _measured(digits: Digits, pictures: list[np.ndarray]) -> Digits:
    """Make the ink stricter if the strokes bear it, and measure or guess the pitch."""
    lines = _lines(digits, pictures)
    strict = digits._replace(contrast=min(digits.contrast, _SOLID_CONTRAST))
    strict_lines = _lines(strict, pictures)
    solid = sum(np.mean(g.ink[g.ink > 0] == FULL) >= _SOLID for g in chain(*strict_lines))
    breaks = any(map(_breaks_a_digit, lines, strict_lines))
    if solid >= _SOLID * sum(map(len, lines)) and not breaks:
        digits, lines = strict, strict_lines
    widths = sorted([digits.height // 2, *(glyph.width for glyph in chain(*lines))])
    width = widths[len(widths) * 3 // 4]
    pitches = [b.centre - a.centre for line in lines for a, b in pairwise(line)]
    if pitches := [pitch for pitch in pitches if pitch <= _FARTHEST_NEIGHBOUR * width]:
        return digits._replace(pitch=max(round(median_low(pitches)), width))
    return digits._replace(pitch=round(_LONE_PITCH * width))


def _breaks_a_digit(line: list[Glyph], strict_line: list[Glyph]) -> bool:
    """A thin 0 may fall apart into strokes, each of which passes for a digit."""
    return any(sum(one.left <= part.centre < one.right for part in strict_line) > 1 for one in line)


def _lines(digits: Digits, pictures: list[np.ndarray]) -> list[list[Glyph]]:
    """Give the digits near that place, in some of the pictures."""
    reader = Reader(digits)
    x = digits.x - reader.strip.x
    lines = (reader.digits_in(reader.strip.of(picture)) for picture in pictures[::2])
    return [[one for one in line if abs(one.centre - x) < 3 * digits.pitch] for line in lines]


def _extent(reader: Reader, readings: list[Reading]) -> Box:
    """Give the box that holds all these readings, with a margin."""
    digits, rows = reader.digits, margin(reader.digits.height) - 1
    left = max(min(reading.left for reading in readings) - rows, 0)
    right = max(reading.right for reading in readings) + rows
    top = max(digits.y - rows, 0)
    return Box(left, top, right - left, digits.y + digits.height + rows - top)


def _followed(digits: Digits, trial: Trial) -> Candidate | None:
    """Read a number in every picture of the trial."""
    reader, episodes = Reader(digits), [trial.idle, *trial.played]
    idle, *played = ([reader.read(reader.strip.of(p)) for p in one] for one in episodes)
    seen = [(r, p) for r, p in zip(chain(idle, *played), chain(*episodes), strict=True) if r]
    if not seen:
        return None
    # A number covers the middle of its shortest form, whichever way it is aligned. The very
    # shortest reading may be a misread.
    seen.sort(key=lambda pair: pair[0].digits)
    samples = [seen[int(share * len(seen))] for share in (0.05, 0.5, 0.8)]
    reading = samples[0][0]
    kept = seen[: len(seen) - len(seen) // 20]  # so may the very longest
    box = _extent(reader, [reading for reading, _ in kept])
    digits = digits._replace(x=(reading.left + reading.right) // 2)
    return Candidate(digits, box, idle, played, samples)
