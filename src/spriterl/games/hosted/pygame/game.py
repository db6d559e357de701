"""A pygame script as it stands, played in a process of its own."""

import numpy as np

from spriterl.games.hosted.game import HostedGame
from spriterl.games.hosted.messages import Hold
from spriterl.games.hosted.pygame import key_codes
from spriterl.games.hosted.pygame.settings import ScriptSettings
from spriterl.games.hosted.pygame.snapshot import Snapshot
from spriterl.games.hosted.pygame.spare_keys import spare_keys
from spriterl.games.hosted.pygame.trials import ScriptTrials
from spriterl.games.screen_score.settings import is_screen


class ScriptGame(HostedGame):
    Settings, Trials = ScriptSettings, ScriptTrials
    own_end = "the script exits"
    _settings: ScriptSettings

    def __init__(
        self, settings: ScriptSettings, rng: np.random.Generator, source: Snapshot | None = None
    ) -> None:
        key_codes.library()
        super().__init__(settings, rng, source)

    def fingerprint(self) -> dict[str, str]:
        return self._snapshot.fingerprint(self._settings.folder or ".")

    def _move(self, action: int, frames: int) -> Hold:
        """A score that is read from the screen needs the picture at which an episode ends."""
        settings = self._settings
        hasty = bool(settings.skip_drawing) and not is_screen(settings.score)
        return super()._move(action, frames)._replace(hasty=hasty)

    def spare_keys(self) -> list[str]:
        return spare_keys(self._process, self._settings)
