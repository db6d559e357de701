"""A game in a page as it stands, played in a headless browser."""

from spriterl.core.interfaces import Outcome
from spriterl.games.hosted import keys
from spriterl.games.hosted.game import HostedGame
from spriterl.games.hosted.stillness import Repetition
from spriterl.games.hosted.web.settings import PageSettings
from spriterl.games.hosted.web.trials import PageTrials

_SPARE_KEYS = ("left", "right", "up", "down", "space", "return", "escape", "p", "r", "m")
_GRID = (3, 8)  # clicks for the buttons of later menus, which are mostly wide and low


class PageGame(HostedGame):
    Settings, Trials = PageSettings, PageTrials
    own_end = "the page reloads"
    _settings: PageSettings

    def reset(self) -> int:
        self._repetition = Repetition(self._settings.still_limit, self.frame_rate)
        return super().reset()

    def step(self, action: int) -> Outcome:
        """Many a page keeps its end out of reach of game.over, and goes on drawing after it."""
        outcome, report = super().step(action), self._report
        assert report
        cut = self._repetition.cuts(report.picture, report.gain, report.frames)
        return outcome._replace(truncated=True) if cut and not outcome.terminated else outcome

    def spare_keys(self) -> list[str]:
        """Its code is not read, so these are the keys that pages most often use."""
        spare = [key for key in _SPARE_KEYS if keys.Held([key]) not in self._held]
        if self._settings.mouse == "0":
            click = keys.Held([keys.EVERY_PLACE, "mouse1"])
            spare += map(keys.spelt, keys.actions([click], _GRID, self._size)[1:])
        return spare
