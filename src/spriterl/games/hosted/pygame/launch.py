"""What a script's process is told as it starts."""

from typing import NamedTuple

FILES = "files"
"""This holds the private copy, in the folder that the process shares with its parent."""


class Launch(NamedTuple):
    """What a process is started with. Its paths are those in the private copy."""

    script: str
    package: str
    """The script runs as a module of this package, if one is named."""
    pgzrun: bool
    """Whether it runs as Pygame Zero's command would run it."""
    search_path: list[str]
    """The folders in which its own modules are sought."""
    arguments: list[str]
    variables: dict[str, str]
    """Set once Python has started, since it needs the real home folder to find its packages."""
    watched: str
    """The variables of this name report when they are reset."""
    patience: float
    parent: int
