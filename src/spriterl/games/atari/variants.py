"""An Atari game's modes and difficulties, which the console's switches choose."""

from functools import cache
from typing import NamedTuple

from ale_py import ALEInterface, LoggerMode

from spriterl.games.atari import roms


class Variants(NamedTuple):
    """These have ALE's numbers, which are not always those of the cartridge's manual."""

    modes: list[int]
    default_mode: int
    difficulties: list[int]


@cache
def variants(rom: str) -> Variants:
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    ale.loadROM(roms.path(rom))
    default_mode = ale.cloneState().getCurrentMode()
    difficulties = {0, *ale.getAvailableDifficulties()}  # backgammon starts at 0, but lists only 3
    return Variants(ale.getAvailableModes(), default_mode, sorted(difficulties))


def one_of(numbers: list[int], value: object, owner: str) -> int:
    """Read a number, or its text. `owner` completes the error: "breakout's modes"."""
    for number in numbers:
        if str(value).strip() == str(number):
            return number
    listed = ", ".join(map(str, numbers))
    raise ValueError(f"should be one of {owner}: {listed}")
