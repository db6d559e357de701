"""A console game, with the steps of the set-up that are its own."""

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.game import HostedGame
from spriterl.games.hosted.keys import spelt
from spriterl.games.hosted.layouts import LAYOUTS
from spriterl.games.hosted.probe.source import Source
from spriterl.games.hosted.probe.start_by_pictures import find_start
from spriterl.games.hosted.probe.trials import Trials
from spriterl.games.hosted.retro.roms import MENU_BUTTONS, Rom
from spriterl.games.hosted.retro.settings import POWER_ON, ConsoleSettings
from spriterl.system.progress import Bar


class _Pad(Source):
    unrepeatable = "its emulator may leave something out of a saved state"

    def __init__(self, buttons: list[str]) -> None:
        others = [button for button in buttons if button not in (*LAYOUTS[0], *MENU_BUTTONS)]
        self.keys = self.keys_to_try = [*LAYOUTS[0], *others]
        self.menu_keys = others


class ConsoleTrials(Trials):
    given: ConsoleSettings

    def __init__(self, given: ConsoleSettings, rom: Rom, bar: Bar) -> None:
        super().__init__(given, rom, bar)
        self.source, self._state = _Pad(rom.buttons), given.first_state(rom)
        self.choose(state=self._state)
        if given.mouse not in (None, "0"):
            raise SpriterlError("game.mouse: a console has no mouse")

    def find_start(self) -> None:
        if self.given.start is None and self._state != POWER_ON:
            self.choose(start=())
        else:
            find_start(self)

    def find_pace(self) -> None:
        self.choose_pace(round(self.ask("fps"), 2), self.ask("facts").size)


class ConsoleGame(HostedGame):
    Settings, Trials = ConsoleSettings, ConsoleTrials

    def __init__(
        self, settings: ConsoleSettings, rng: np.random.Generator, source: Rom | None = None
    ) -> None:
        rom = source or settings.snapshot()
        own = _own_rules(settings, rom) if settings.unknown else {}
        super().__init__(settings.model_copy(update=own), rng, rom)
        self.chosen = {**self.chosen, **own}
        if "score" in own:
            self.notes = [*self.notes, f"the score is stable-retro's reward for {rom.game}"]
        keyboard = {button: key.replace("enter", "return") for button, key in rom.keyboard.items()}
        self.action_keys = [frozenset(keyboard[one] for one in held) for held in self._held]
        self._spare = [
            button for button in rom.buttons if button not in (self._settings.keys or ())
        ]

    def spare_keys(self) -> list[str]:
        return [spelt([button]) for button in self._spare]


def _own_rules(settings: ConsoleSettings, rom: Rom) -> dict[str, str]:
    """Take from the game's integration each of the score, the end and the lives that it has."""
    rules, data = rom.document("scenario.json"), rom.document("data.json")
    own = {}
    if rules.get("reward") and not (settings.score or settings.survival):
        own["score"] = "reward"
    if rules.get("done") and not settings.over:
        own["over"] = "done"
    if "lives" in data.get("info", {}) and not settings.lives:
        own["lives"] = "lives"
    if not (settings.score or settings.survival or "score" in own):
        raise SpriterlError(
            f"stable-retro has no rewards for {settings.title}; use --set game.score=screen, "
            'or name an address, as in --set game.score="ram[0x7DE]"'
        )
    return own
