"""The steps of the set-up that are a pygame script's own."""

import re
from pathlib import Path

from spriterl.games.hosted.probe.start_by_lines import find_start
from spriterl.games.hosted.probe.thin import has_thin_things
from spriterl.games.hosted.probe.trials import Retry, Trials
from spriterl.games.hosted.process import HostedCrash
from spriterl.games.hosted.pygame.haste import may_skip_drawing
from spriterl.games.hosted.pygame.pace import find_pace
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.hosted.pygame.source import ScriptSource
from spriterl.system.progress import Bar


class ScriptTrials(Trials):
    given: ScriptSettings
    source: ScriptSource

    def __init__(self, given: ScriptSettings, snapshot: Snapshot, bar: Bar) -> None:
        super().__init__(given, snapshot, bar)
        self.choose(folder=given.folder or ".")
        self._files = set[str]()

    def find_start(self) -> None:
        find_start(self)

    def find_pace(self) -> None:
        find_pace(self, self.given.frame_end)

    def finish(self) -> None:
        if self.given.shrink is None:
            self.choose(shrink="keep-thin" if has_thin_things(self) else "skip")
        if self.given.skip_drawing is None:
            self.choose(skip_drawing=may_skip_drawing(self, self.source))
        if "input" in self.source.calls:
            self.notes.append('input() is answered with "1"')

    def _read_source(self) -> None:
        """A script may import more of its modules after its title."""
        if not (files := set(self._process.ask("files"))) <= self._files:
            self._files |= files
            self.source = ScriptSource(map(Path, self._files))

    def _crashed(self, crash: HostedCrash) -> None:
        """A file that it misses may be in the folder above its own, or in the present one."""
        super()._crashed(crash)
        missed = re.match(r"FileNotFoundError: .*?'(.+?)'", crash.line())
        for folder in () if self.given.folder else ("..", Path.cwd()):
            if missed and (self.given.script.parent / folder / missed[1]).exists():
                raise Retry(folder=str(folder))
