"""The episodes in which a user's game crashed: the first of each distinct crash is kept."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from spriterl.core.errors import GameCrash
from spriterl.core.interfaces import Actor, Game
from spriterl.core.names import shell_command
from spriterl.run.config.config import Config
from spriterl.run.game_copy import Crash, crash_of
from spriterl.run.kept_episodes import keep
from spriterl.run.rollout import Step, episode
from spriterl.run.storage import episodes
from spriterl.run.storage.folder import CRASHES, RunFolder
from spriterl.run.tape import Taped
from spriterl.system.progress import say


class Crashes:
    def __init__(self, folder: RunFolder, config: Config, game: Game, show: bool) -> None:
        self._folder, self._config, self._game, self._show = folder, config, game, show
        self.fatal = config.sections["game"].on_crash == "stop"

    def episode(self, game: Taped, actor: Actor) -> Iterator[Step]:
        """As the loop's. A crash is met, and where it is not fatal the moments just stop."""
        moment = None
        try:
            for moment in episode(game, actor):
                yield moment
        except Exception as error:
            if not (crash := crash_of(game, error)):
                raise
            self.meet(crash, moment.score if moment else 0.0)

    def meet(self, crash: Crash, score: float) -> None:
        """Keep its episode and, if crashes are fatal, raise the game's own exception."""
        if not self.fatal or crash.stored:
            self.note(crash, score)
            return
        path, _ = self._keep(crash, score)
        error = crash.error or GameCrash(crash.text)
        if error.__traceback__ is None and not isinstance(error, GameCrash):  # a worker met it
            error.__cause__ = GameCrash(crash.text)
        error.add_note(
            f"\nThe game crashed, and the episode is kept. {_how_to_see(path)}\n"
            "With --set game.on_crash=continue, a run trains on and lists its crashes."
        )
        raise error

    def note(self, crash: Crash, score: float) -> None:
        """Keep its episode, and go on."""
        path, new = self._keep(crash, score)
        say(f"The game crashed. {_how_to_see(path)}", self._show and new)

    def _keep(self, crash: Crash, score: float) -> tuple[Path, bool]:
        """Its file, and whether that is new."""
        # Two crashes are one if they are of one type, at one line.
        lines = re.findall(r'^  File ".*", line \d+', crash.text, re.MULTILINE)
        kinds = re.findall(r"^([\w.]+)(?::|$)", crash.text, re.MULTILINE)
        checksum = zlib.crc32(repr((lines[-1:], kinds[:1])).encode())
        path = self._folder.path / CRASHES / f"crash-{checksum:08x}{episodes.SUFFIX}"
        if new := not path.exists():
            keep(path, self._config, self._game, crash.tape, score, crash.text)
        return path, new


def _how_to_see(path: Path) -> str:
    return f"To see it again: {shell_command('spriterl', 'replay', str(path))}"


def listed(folder: RunFolder) -> list[dict[str, str]]:
    """Each kept crash's file and last line."""
    paths = episodes.files(folder.path / CRASHES)
    texts = (episodes.read(path)[1].crash or "" for path in paths)
    return [
        {"file": str(path), "cause": text.rpartition("\n")[2]}
        for path, text in zip(paths, texts, strict=True)
    ]
