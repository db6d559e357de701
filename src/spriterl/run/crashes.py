"""The episodes in which a user's game crashed. The first of each distinct crash is kept."""

import re
import zlib
from pathlib import Path

from spriterl.core.errors import GameCrash
from spriterl.core.interfaces import Game
from spriterl.core.names import shell_command
from spriterl.run.config.config import Config
from spriterl.run.kept_episodes import label_of
from spriterl.run.rollout import Trajectory
from spriterl.run.storage import episodes
from spriterl.run.storage.folder import CRASHES, RunFolder
from spriterl.system.progress import say


class Crashes:
    def __init__(self, folder: RunFolder, config: Config, game: Game, show: bool) -> None:
        self._folder, self._config, self._game, self._show = folder, config, game, show

    def is_fatal(self, crashed: Trajectory) -> bool:
        assert crashed.crash
        return self._config.sections["game"].on_crash == "stop" and not crashed.crash.stored

    def meet(self, crashed: Trajectory) -> None:
        """Keep the episode and, if its crash is fatal, raise the game's own exception."""
        assert crashed.crash
        if not self.is_fatal(crashed):
            self.note(crashed)
            return
        path, _ = self._keep(crashed)
        error = crashed.crash.error or GameCrash(crashed.crash.text)
        if error.__traceback__ is None and not isinstance(error, GameCrash):  # a worker met it
            error.__cause__ = GameCrash(crashed.crash.text)
        error.add_note(
            f"\nThe game crashed, and the episode is kept. {_how_to_see(path)}\n"
            "With --set game.on_crash=continue, a run trains on and lists its crashes."
        )
        raise error

    def note(self, crashed: Trajectory) -> None:
        """Keep the episode, and go on."""
        path, new = self._keep(crashed)
        say(f"The game crashed. {_how_to_see(path)}", self._show and new)

    def _keep(self, crashed: Trajectory) -> tuple[Path, bool]:
        """Its file, and whether that is new. Crashes of one type at one line are one."""
        assert crashed.crash
        text = crashed.crash.text
        lines = re.findall(r'^  File ".*", line \d+', text, re.MULTILINE)
        kinds = re.findall(r"^([\w.]+)(?::|$)", text, re.MULTILINE)
        checksum = zlib.crc32(repr((lines[-1:], kinds[:1])).encode())
        path = self._folder.path / CRASHES / f"crash-{checksum:08x}{episodes.SUFFIX}"
        if new := not path.exists():
            label = label_of(self._config, self._game, crashed.last.score, text)
            episodes.write(path, crashed.tape.state(), label)
        return path, new


def _how_to_see(path: Path) -> str:
    return f"To see it again: {shell_command('spriterl', 'replay', str(path))}"


def listed(folder: RunFolder) -> list[dict[str, str]]:
    """Each kept crash's file, and the last line of its traceback."""
    return [
        {"file": str(path), "cause": (episodes.read(path)[1].crash or "").rpartition("\n")[2]}
        for path in episodes.files(folder.path / CRASHES)
    ]
