"""The parent's end of a script's process."""

import mmap
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from spriterl.core.errors import GameCrash, SpriterlError
from spriterl.games.pygame.messages import ERRORS, PICTURE, Facts, Report, Start, hung

_LARGEST = 256 * 256 * 3  # bytes of a picture, after the lens
_VARIABLES = {
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",
    "PYTHONHASHSEED": "0",  # sets of names keep one order
    "PYTHONIOENCODING": "utf-8",
    "OPENBLAS_NUM_THREADS": "1",
}


class Scoreless(SpriterlError):
    """The game never had the named score."""


class Crash(GameCrash):
    @property
    def hang(self) -> bool:
        return str(self).rpartition("\n")[2].startswith("Hang: ")

    def line(self) -> str:
        """The error, and the last place in the traceback."""
        places = re.findall(r'^ *File "(.*)", line (\d+)', str(self), re.MULTILINE)
        where = f" ({Path(places[-1][0]).name}, line {places[-1][1]})" if places else ""
        return " ".join(re.split(r"\n  .*", str(self))[-1].split())[:400] + where


class Process:
    """It starts when it is first needed, and again after it has died."""

    def __init__(self, script: Path, folder: Path, arguments: Sequence[str], patience: float):
        self.script, self._folder = script, folder
        self._arguments, self._patience = arguments, patience
        self._child: Any = None
        self._awaited = self._failed = False

    def start(self, order: Start) -> Report:
        if self._child and (self._awaited or self._child.poll() is not None):
            self.close()  # an interrupt left an answer unread, or it was killed
        if not self._child:
            self._launch()
        return self.ask(order) or self.start(order)

    def hold(self, keys: Iterable[str], frames: int, pictured: bool = True) -> Report:
        if self._failed:
            raise SpriterlError("the game has failed; reset it first")
        return self.ask((tuple(keys), frames, pictured))

    def ask(self, request: Any) -> Any:
        """None if the process was spent."""
        if not self._child or self._awaited:
            raise SpriterlError("the game is not running; reset it first")
        starts, self._awaited = isinstance(request, Start), True
        try:
            self._child.stdin.write(pickle.dumps((starts, tuple(request) if starts else request)))
            self._child.stdin.flush()
            kind, answer = pickle.load(self._child.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise self._death() from None
        self._awaited = False
        if kind == "Report":
            self._failed = False
            report = Report(*answer)
            return report._replace(picture=bytearray(memoryview(self._picture)[: report.picture]))
        if kind != "Failure":
            return Facts(*answer) if kind else answer
        (kind, text), self._failed = answer, True
        if kind in ("hang", "spent"):
            self.close()
        if kind in ("refusal", "scoreless"):
            raise (Scoreless if kind == "scoreless" else SpriterlError)(
                f"{self.script.name}: {text}"
            )
        if kind != "spent":
            raise Crash(text)

    def close(self) -> None:
        if self._child:
            self._end()
        self._child, self._awaited = None, False

    def _launch(self) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="spriterl-")).resolve()
        with (self._scratch / PICTURE).open("w+b") as file:
            file.truncate(_LARGEST)
            self._picture = mmap.mmap(file.fileno(), 0)
        program: list[Any] = [sys.executable, "-P", Path(__file__).with_name("launch.py")]
        ours = self._scratch, str(self._patience), str(os.getpid())
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        variables = {
            "PYTHONPATH": os.pathsep.join(str(Path(path).absolute()) for path in paths),
            "TMPDIR": str(self._scratch),
        }
        with (self._scratch / ERRORS).open("ab") as errors:
            self._child = subprocess.Popen(
                [*program, self.script, *ours, *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=self._folder,
                env=os.environ | _VARIABLES | variables,
                start_new_session=True,  # this and the next keep Ctrl-C from it
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        self._end = weakref.finalize(
            self, _end, self._child, self._picture, self._scratch, os.getpid()
        )

    def _death(self) -> Crash:
        """From what `faulthandler` wrote, which lists the newest call first."""
        status, log = self._child.wait(), (self._scratch / ERRORS).read_text("utf-8", "replace")
        self.close()
        *_, dump = re.split(r"(?m)^(?=Timeout \(|Fatal Python error)", log)
        stack = next((part for part in dump.split("\n\n") if " in <module>" in part), "")
        calls = re.findall(r'(?m)^  File "(.*)", line (\d+) in (.*)', stack)
        lines = [
            f'  File "{file}", line {line}, in {name}\n'
            for file, line, name in reversed(calls)
            if not file.startswith(str(Path(__file__).parents[2]))
        ]
        last = dump.strip().splitlines()[0 if calls else -1] if dump.strip() else ""
        cause = f"The process died with status {status}. {last}".strip()
        cause = hung(self._patience) if dump.startswith("Timeout") else cause
        return Crash(f"Traceback (most recent call last):\n{''.join(lines)}{cause}")


def _end(child: Any, picture: mmap.mmap, scratch: Path, owner: int) -> None:
    if os.getpid() != owner:  # a fork of it
        return
    with suppress(OSError), child:
        if sys.platform == "win32":
            child.kill()
        elif child.returncode is None:
            os.killpg(child.pid, signal.SIGKILL)  # with any that the script has started
    picture.close()
    shutil.rmtree(scratch, ignore_errors=True)
