"""The settings of a pygame script. Those that are None are worked out by playing it."""

import shlex
from pathlib import Path
from typing import Literal

from pydantic import field_validator

from spriterl.core.lens import Shrink
from spriterl.games.hosted.expressions import is_plain
from spriterl.games.hosted.keys import Held
from spriterl.games.hosted.messages import Start
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.process import ScriptProcess
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.hosted.settings import HostedSettings

_OPTIONAL = ("shrink", "skip_drawing")


class ScriptSettings(HostedSettings):
    unremarkable = (*HostedSettings.unremarkable, "frame_end", "folder", *_OPTIONAL)
    worked_out = (*HostedSettings.worked_out, "frame_end", "folder", *_OPTIONAL)

    frame_end: Literal["flip", "tick", "timer"] | None = None
    shrink: Shrink | None = None
    skip_drawing: bool | None = None
    """Whether only the last frame of each decision is drawn."""
    end_on_reset: bool = True
    """Whether a line such as `score = 0` begins a new game, even if the score is 0 already."""
    folder: str | None = None
    """Where the script runs, from its own folder."""
    args: str = ""

    @property
    def script(self) -> Path:
        return Path(self.name.partition(":")[2]).resolve()

    @property
    def title(self) -> str:
        return self.script.name

    def action(self, typed: str) -> Held:
        return key_codes.action(typed)

    def order(self, seed: int) -> Start:
        end_on_reset = self.end_on_reset and self._score_name != ""
        order = super().order(seed)
        frame_end, shrink = self.frame_end or "timer", self.shrink or "skip"
        return order._replace(end_on_reset=end_on_reset, frame_end=frame_end, shrink=shrink)

    @property
    def unknown(self) -> list[str]:
        """The optional ones are not worth a set-up of their own."""
        unknown = super().unknown
        return [] if set(unknown) <= set(_OPTIONAL) else unknown

    def snapshot(self) -> Snapshot:
        return Snapshot(self.script, self.folder)

    def process(self, snapshot: Snapshot) -> ScriptProcess:
        words = _words(self.args)
        return ScriptProcess(
            snapshot, self.folder or ".", words, self.hang_seconds, self._score_name
        )

    @property
    def _score_name(self) -> str:
        """Give the last name of a plain score. In `a - b`, a reset of `a` may be no new game."""
        plain = self.counted and is_plain(self.counted)
        return str(self.counted).rpartition(".")[2] if plain else ""

    @field_validator("args")
    @classmethod
    def _command_line(cls, typed: str) -> str:
        _words(typed)
        return typed


def _words(line: str) -> list[str]:
    """Quotes group words. A backslash is itself, as in the paths of Windows."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)
