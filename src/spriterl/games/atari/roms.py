"""The Atari games that ale-py ships, and their names.

ale-py is under the GPL, so it is imported only when it is asked: a shipped bot runs without it.
"""

import contextlib
import re
import sys
from pathlib import Path

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold

_GYMNASIUM_ID = re.compile(r"^ale[/:]|(noframeskip|deterministic)?-v\d$|\.bin$", re.IGNORECASE)
_TITLES = {  # titles that are more than a respelling of the ROM's id
    "montezumasrevenge": "montezuma_revenge",
    "robottank": "robotank",
    "upanddown": "up_n_down",
}


def rom_id(name: str) -> str | None:
    """The ROM that `name` spells, if any."""
    from ale_py import roms

    known = {fold(rom): rom for rom in roms.get_all_rom_ids()} | _TITLES
    return known.get(fold(bare_name(name)))


def bare_name(name: str) -> str:
    """A name without the trimmings of a Gymnasium id or a file."""
    return _GYMNASIUM_ID.sub("", name.strip())


def supported() -> list[str]:
    """The ids of the ROMs that ALE can play."""
    from ale_py import ALEInterface, roms

    return sorted(r for r in roms.get_all_rom_ids() if ALEInterface.isSupportedROM(_locate(r)))


def path(rom: str) -> Path:
    """The file of a ROM. ALE ends the process on one that it cannot play, so ask first."""
    from ale_py import ALEInterface

    file = _locate(rom)
    if not ALEInterface.isSupportedROM(file):
        raise SpriterlError(
            f"ale-py ships the ROM {rom!r} but does not support it as a one-player game; "
            "see `spriterl list games`"
        )
    return file


def _locate(rom: str) -> Path:
    from ale_py import roms

    try:
        with contextlib.redirect_stdout(sys.stderr):  # it prints when ALE_ROMS_DIR is set
            return Path(str(roms.get_rom_path(rom)))
    except OSError as error:
        raise SpriterlError(f"cannot read the ROM {rom!r}: {error}".splitlines()[0]) from None
