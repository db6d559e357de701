"""The settings of a console game. Those that are None are worked out."""

from functools import cache
from pathlib import Path

from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose
from spriterl.games.hosted.frame_host import FrameProcess
from spriterl.games.hosted.keys import Held, KeyNames
from spriterl.games.hosted.retro.roms import MENU_BUTTONS, Rom, library
from spriterl.games.hosted.settings import HostedSettings, Names

POWER_ON = "none"


class ConsoleSettings(HostedSettings):
    worked_out = (*HostedSettings.worked_out, "state")

    state: str | None = None
    """The saved state in which episodes begin: one of the integration's, a file, or "none"."""
    noops: int = Field(30, ge=0, le=10_000)
    """An episode begins with up to so many frames of no input, since a console has no chance."""

    @property
    def target(self) -> str:
        """The ROM's path, or the game's name in stable-retro."""
        return self.name.partition(":")[2]

    @property
    def title(self) -> str:
        return Path(self.target).name

    @property
    def first_guesses(self) -> Names:
        buttons = _pad(self.target)[0]
        menu = [button for button in MENU_BUTTONS if button in buttons]
        return menu[0], *[button for button in ("a", "b", "i", "button") if button in buttons]

    def action(self, typed: str) -> Held:
        return _pad(self.target)[1].action(typed)

    def snapshot(self) -> Rom:
        return Rom.of(self.target)

    def process(self, snapshot: Rom) -> FrameProcess:
        launch = snapshot, self._state_file(snapshot), self.noops
        return FrameProcess(f"{__package__}.emulator", launch, self.title, self.hang_seconds)

    def first_state(self, rom: Rom) -> str:
        """Give game.state as a run stores it. The default is the integration's own."""
        if self.state is None:
            return str(rom.document("metadata.json").get("default_state", POWER_ON))
        if (path := Path(self.state).expanduser()).is_file():
            return str(path.resolve())
        data = library().data
        names = data.list_states(rom.game, data.Integrations.ALL) if rom.game else []
        return choose("game.state", self.state.removesuffix(".state"), [*names, POWER_ON])

    def _state_file(self, rom: Rom) -> Path | None:
        state = self.first_state(rom)
        file = Path(state) if Path(state).is_absolute() else rom.file(f"{state}.state")
        if file and not file.read_bytes().startswith(b"\x1f\x8b"):
            raise SpriterlError(f"game.state: {file} is no state that stable-retro has saved")
        return file


@cache
def _pad(target: str) -> tuple[list[str], KeyNames]:
    rom = Rom.of(target)
    return rom.buttons, rom.key_names()
