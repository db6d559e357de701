"""The parent's end of a browser's process."""

import os
import warnings
from contextlib import suppress
from itertools import count
from typing import Any

import psutil

from spriterl.core.errors import SpriterlError, WorkerLost
from spriterl.games.fingerprints import listing
from spriterl.games.hosted.frame_host import FrameProcess
from spriterl.games.hosted.messages import Report, Start
from spriterl.games.hosted.process import Connection
from spriterl.games.hosted.web.messages import Close, Launch, Select
from spriterl.system.child import Child

_numbers = count()


class _BrowserProcess(FrameProcess):
    def __init__(self, launch: Launch, title: str) -> None:
        super().__init__(f"{__package__}.host", launch, title, 4 * launch.patience)
        self.copies = set[int]()
        self.selected: int | None = None

    def _launch(self) -> None:
        self.selected = None
        super()._launch()

    def _has_leaked(self) -> bool:
        """A new process would end the other copies' episodes. The host renews each tab instead."""
        return False

    @staticmethod
    def _end_child(child: Child) -> None:
        """Chromium leads a process group of its own, so it is not killed with the child's."""
        others = []
        with suppress(psutil.Error):
            others = child.process.children(True) if child.process.ppid() == os.getpid() else []
        child.close()
        for process in others:
            with suppress(psutil.Error):
                process.kill()


_shared: dict[object, _BrowserProcess] = {}


class PageConnection(Connection):
    """One copy of a game. The copies in a process share a browser, which is dear to start."""

    def __init__(self, launch: Launch, title: str) -> None:
        self.launch, self._title, self._number = launch, title, next(_numbers)
        files = launch.snapshot
        self._key = (
            os.getpid(),
            files.url,
            files.root,
            repr(files.root and files.fingerprint()),
            launch[1:],
        )
        self.warns = True
        """Whether it tells of each request that is blocked for the first time."""

    def start(self, order: Start) -> Report:
        if self._key not in _shared:
            _shared[self._key] = _BrowserProcess(self.launch, self._title)
        _shared[self._key].copies.add(self._number)
        _shared[self._key].ensure_running()
        report = self.ask(order)
        if self.warns and (news := self.ask("traffic").news):
            warnings.warn(f"the page's requests were blocked: {listing(news)}", stacklevel=1)
        return report

    def ask(self, request: Any) -> Any:
        if not (process := _shared.get(self._key)):
            raise SpriterlError("the game is not running; reset it first")
        if process.selected != self._number:
            process.ask(Select(self._number))
            process.selected = self._number
        return process.ask(request)

    def close(self) -> None:
        if not (process := _shared.get(self._key)) or self._number not in process.copies:
            return
        process.copies.remove(self._number)
        if not process.copies:
            _shared.pop(self._key).close()
        elif self._key[0] == os.getpid():
            process.selected = None
            with suppress(SpriterlError, WorkerLost):  # it has gone already
                process.ask(Close(self._number))
