"""What a script writes lasts for one episode, so a bot's high score never replaces its owner's."""

import builtins
import io
import os
import shutil
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pygame

from spriterl.games.hosted.pygame.clocks import StandIns


class Drafts:
    """A file that the script changes is first copied into `folder`, and then used from there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._drafts: dict[str, Path] = {}

    def discard(self) -> None:
        drafts, self._drafts = self._drafts, {}
        for draft in drafts.values():
            shutil.rmtree(draft.parent, ignore_errors=True)

    def _path(self, file: Any, writing: bool) -> Any:
        if not (writing or self._drafts) or not isinstance(file, str | bytes | os.PathLike):
            return file
        name = os.path.normcase(os.path.abspath(os.fsdecode(file)))  # noqa: PTH100
        if writing and name not in self._drafts:
            real = Path(name)
            if real.is_relative_to(self._folder) or file in ("", ":memory:"):
                return file
            if not (real.is_file() or (real.parent.is_dir() and not real.exists())):
                return file  # a device, or an error that the script should get
            draft = self._folder / str(len(self._drafts)) / real.name
            draft.parent.mkdir(exist_ok=True)
            if real.exists():
                shutil.copyfile(real, draft)
            self._drafts[name] = draft
        return str(self._drafts[name]) if name in self._drafts else file

    def stand_ins(self) -> StandIns:
        def opened(file: Any, mode: str = "r", *rest: Any, real: Any = open, **named: Any) -> Any:
            return real(self._path(file, bool(set(mode) & set("wax+"))), mode, *rest, **named)

        def diverted(real: Callable[..., Any], *paths: int, writing: bool = True) -> Any:
            def call(*given: Any, **named: Any) -> Any:
                if named.get("dir_fd") is None and not named.get("uri"):
                    given = tuple(
                        self._path(a, writing) if n in paths else a for n, a in enumerate(given)
                    )
                return real(*given, **named)

            return call

        return {
            builtins: {"open": opened},
            io: {"open": opened},
            os: {name: diverted(getattr(os, name), 0) for name in ("remove", "unlink")}
            | {name: diverted(getattr(os, name), 0, 1) for name in ("rename", "replace")}
            | {"stat": diverted(os.stat, 0, writing=False)},
            sqlite3: {"connect": diverted(sqlite3.connect, 0)},
            pygame.image: {
                "save": diverted(pygame.image.save, 1),
                "load": diverted(pygame.image.load, 0, writing=False),
            },
        }
