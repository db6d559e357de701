"""Maps: ten rows of ten characters, built in or from a user's file."""

import re
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spriterl.core.errors import SpriterlError

CELLS = 10
MAPS = range(1, 9)
FLOOR, BRICK, STEEL, WATER = range(4)
MAX_CHARACTERS = 10_000

_TERRAIN = {".": FLOOR, "B": BRICK, "S": STEEL, "W": WATER, "P": FLOOR, "E": FLOOR}
_LEGEND = ". (floor), B (brick), S (steel), W (water), P (player's start) or E (enemies' start)"


class Map(NamedTuple):
    """The terrain by [row, column], and the starts as (column, row)."""

    terrain: np.ndarray
    player_start: np.ndarray
    enemy_starts: np.ndarray


def built_in(number: int) -> str:
    """The text of one of `MAPS`."""
    return files(__package__).joinpath("layouts", f"{number}.txt").read_text(encoding="utf-8")


def read(path: str) -> str:
    """The text of a user's map file, checked."""
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except FileNotFoundError:
        raise SpriterlError(
            f"no map file {path!r}; a map is a number from {MAPS[0]} to {MAPS[-1]}, or a file"
        ) from None
    except OSError as error:
        raise SpriterlError(f"{path}: cannot read the map: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SpriterlError(f"{path}: not UTF-8 text; save the map as UTF-8") from None
    if len(text) > MAX_CHARACTERS:
        raise SpriterlError(f"{path}: too large for a map of {CELLS} rows of {CELLS} characters")
    parse(text, path)
    return text


def parse(text: str, source: str) -> Map:
    """The map that `text` draws. Errors name `source` and the line."""
    rows: list[str] = []
    place = source
    for number, line in enumerate(text.splitlines(), 1):
        if not (row := line.strip()):
            continue
        place = f"{source}, line {number}"
        if unknown := re.search("[^.BSWPEbswpe]", row):
            column = line.index(row) + unknown.start() + 1
            raise SpriterlError(
                f"{place}: unknown character {unknown[0]!r} in column {column}; use {_LEGEND}"
            )
        if len(row) != CELLS:
            raise SpriterlError(f"{place}: the row has {len(row)} cells, and needs {CELLS}")
        rows.append(row.upper())
        if len(rows) > CELLS:
            raise SpriterlError(f"{place}: one row too many; a map has {CELLS} rows")
        if "".join(rows).count("P") > 1:
            raise SpriterlError(f"{place}: a second player's start; a map has one P")
    if len(rows) < CELLS:
        raise SpriterlError(f"{place}: the map ends after {len(rows)} rows, and needs {CELLS}")

    cells = np.array([list(row) for row in rows])
    for mark, who in (("P", "the player"), ("E", "the enemies")):
        if mark not in cells:
            raise SpriterlError(f"{place}: the map ends with no start for {who}; mark one {mark}")
    terrain = np.array([[_TERRAIN[mark] for mark in row] for row in rows], np.uint8)
    return Map(terrain, np.argwhere(cells.T == "P")[0], np.argwhere(cells.T == "E"))
