"""The screenshots in a folder are put in the order in which they were taken."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from spriterl.core.names import natural

STILLS = (".png", ".jpg", ".jpeg", ".bmp", ".webp", ".tif", ".tiff", ".tga", ".ppm", ".pgm")
_MORNING, _AFTERNOON = r"a\.? ?m\b\.?|上午|午前|오전", r"p\.? ?m\b\.?|下午|午後|오후"
_STAMP = re.compile(
    r"(?<!\d)(?:(?P<ymd>\d{4}[-_.]\d\d?[-_.]\d\d?)|(?P<year_last>\d\d?[-_.]\d\d?[-_.]\d{4}))"
    r"(?P<before>\D+)(?P<clock>\d\d?[-_.:]\d\d[-_.:]\d\d)(?P<after>.*)"
)


def screenshots(folder: Path) -> list[str]:
    """Sort the names by their date and time, and then by their numbers: 2 before 10."""
    stems = {
        path.name: unicodedata.normalize("NFKC", path.stem).casefold()
        for path in folder.iterdir()
        if path.suffix.lower() in STILLS and not path.name.startswith(".") and path.is_file()
    }
    stamps = {name: _STAMP.search(stem) for name, stem in stems.items()}
    dates = [stamp["year_last"] for stamp in stamps.values() if stamp and stamp["year_last"]]
    day_first = any(_numbers(date)[0] > 12 for date in dates)
    return sorted(stems, key=lambda n: (_time(stamps[n], day_first), natural(stems[n]), n))


def _time(stamp: re.Match[str] | None, day_first: bool) -> tuple[Any, ...]:
    """Return the date, the time out of 24 hours, and what tells those of one second apart."""
    if stamp is None:
        return ()
    if stamp["ymd"]:
        year, month, day = _numbers(stamp["ymd"])
    else:
        month, day, year = _numbers(stamp["year_last"])
        month, day = (day, month) if day_first else (month, day)
    hour, minute, second = _numbers(stamp["clock"])
    words = f"{stamp['before']} {stamp['after']}".replace("_", " ")
    if half := re.search(rf"(?<![a-z])(?:{_MORNING}|({_AFTERNOON}))", words):
        hour = hour % 12 + (12 if half[1] else 0)
    return year, month, day, hour, minute, second, natural(stamp["after"])


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", text)]
