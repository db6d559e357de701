"""The parent's end of a script's process, which runs in a private copy of the script's files."""

import json
import os
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from typing import IO

from spriterl.core.interfaces import Saved
from spriterl.games.hosted.process import Process
from spriterl.games.hosted.pygame import forks
from spriterl.games.hosted.pygame.confinement import remove
from spriterl.games.hosted.pygame.launch import FILES, Launch
from spriterl.games.hosted.pygame.private_copy import PrivateCopy
from spriterl.games.hosted.pygame.references import holds_only_libraries
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.system.child import Child

_VARIABLES = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYTHONHASHSEED": "0",  # sets of names keep one order
    "PYTHONIOENCODING": "utf-8",
    "OPENBLAS_NUM_THREADS": "1",
}


class ScriptProcess(Process):
    def __init__(
        self,
        snapshot: Snapshot,
        folder: str,
        arguments: Sequence[str],
        patience: float,
        watched: str = "",
    ) -> None:
        super().__init__(snapshot.script.name, patience)
        self._snapshot, self._folder = snapshot, snapshot.working_folder(folder)
        self._arguments, self._watched = arguments, watched
        self._copied_to: Path | None = None

    def drop(self, saved: Saved) -> None:
        child, keeper = saved.content
        if child is self._child:
            forks.drop(keeper, child.pid)

    def original(self, text: str) -> str:
        return self._copy.with_original_paths(text)

    def _prepare(self, scratch: Path) -> None:
        if scratch != self._copied_to:
            self._copy, self._copied_to = PrivateCopy(self._snapshot, scratch / FILES), scratch
        self._copy.restore()

    @staticmethod
    def _remove_folder(scratch: Path) -> None:
        remove(scratch)

    def _start_child(self, scratch: Path, errors: IO[bytes]) -> Child:
        entry = self._snapshot.entry
        own_folders = filterfalse(holds_only_libraries, self._snapshot.search_path)
        launch = Launch(
            script=str(self._copy.place(self._snapshot.script)),
            package=entry.package,
            pgzrun=entry.pgzrun,
            search_path=[str(self._copy.place(path)) for path in (*entry.folders, *own_folders)],
            arguments=[*self._arguments],
            variables=self._copy.variables,
            watched=self._watched,
            patience=self._patience,
            parent=os.getpid(),
        )
        words = [Path(__file__).with_name("script_main.py"), scratch, json.dumps(launch)]
        python_path = os.pathsep.join(map(str, self._snapshot.search_path))
        variables = _VARIABLES | {"PYTHONPATH": python_path}
        return Child.start(words, variables, stderr=errors, cwd=self._copy.place(self._folder))
