"""Run as a module, this becomes an emulator's process. stable-retro allows one in each."""

import faulthandler
import gzip
import mmap
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.expressions import Expression
from spriterl.games.hosted.frame_host import FrameHost, Machine, serve
from spriterl.games.hosted.keys import Held
from spriterl.games.hosted.messages import Hold, Start, Values
from spriterl.games.hosted.readings import number_of
from spriterl.games.hosted.retro.roms import Rom, library


class _Ram:
    """The console's memory, for expressions such as `ram[0xFF024D]`."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __getitem__(self, address: int) -> int:
        return int(self._data.memory.extract(address, "|u1"))


class _Scope(dict[str, Any]):
    """It has `ram`, `reward` and `done`. The integration's variables are read when asked for."""

    def __init__(self, data: Any) -> None:
        super().__init__(ram=_Ram(data))
        self._data, self._variables = data, set(data.list_variables())

    def get(self, name: str, default: Any = None) -> Any:
        if name in self._variables and name not in self:
            return self._data.lookup_value(name)
        return super().get(name, default)


class _State(NamedTuple):
    memory: bytes
    screen: np.ndarray
    """The emulator's own state does not hold it."""
    scope: dict[str, Any]


class Emulator(Machine):
    def __init__(self, rom: Rom, state: Path | None, noops: int) -> None:
        retro, file = library(), Path(sys.argv[1], rom.file_name)
        file.write_bytes(rom.content)
        try:
            self._emulator = retro.RetroEmulator(str(file))
        except RuntimeError as error:
            raise SpriterlError(f"it is no ROM that the emulator can run: {error}") from None
        self._data, self._noops, self._has_rules = retro.data.GameData(), noops, bool(rom.game)
        self._emulator.configure_data(self._data)
        self._emulator.step()
        if rom.game:
            files = rom.file("data.json"), rom.file("scenario.json")
            self._data.load(*(file and str(file) for file in files))
        self._first = gzip.decompress(state.read_bytes()) if state else self._emulator.get_state()
        self._buttons, self._names = list(rom.keyboard), rom.key_names()
        self._mask, self._expression = cache(self._mask_of), cache(Expression)
        self.scope, self.fps = _Scope(self._data), self._emulator.get_screen_rate()
        self._screen: np.ndarray | None = None

    def load(self, order: Start) -> None:
        self._size = order.size
        self._emulator.set_state(self._first)
        self._emulator.set_button_mask(self._mask(()), 0)
        self._emulator.step()
        self._screen = None
        self._restart_rules()
        if self._has_rules:
            self.scope.update(reward=0.0, done=False)

    def action(self, typed: str) -> Held:
        return self._names.action(typed)

    def run(self, hold: Hold, frames: int, playing: bool) -> Iterator[float]:
        emulator, data, scope, self._screen = self._emulator, self._data, self.scope, None
        emulator.set_button_mask(self._mask(hold.keys), 0)
        for _ in range(frames):
            began = perf_counter()
            emulator.step()
            if self._has_rules:
                data.update_ram()
                scope["reward"] += data.current_reward()
                scope["done"] = data.is_done()
            yield perf_counter() - began

    def size(self) -> tuple[int, int]:
        height, width = self._whole_screen().shape[:2]
        return width, height

    def picture(self) -> np.ndarray:
        screen = self._whole_screen()
        if self._size in (None, screen.shape[1::-1]):
            return screen
        assert self._size
        return np.asarray(Image.fromarray(screen).resize(self._size, Image.Resampling.NEAREST))

    def values(self) -> Values:
        return {name: float(value) for name, value in self._data.lookup_all().items()}

    def goal(self, expression: str) -> float | str:
        return number_of(self._expression(expression), [self.scope])

    def idle_frames(self, seed: int) -> int:
        return seed % (self._noops + 1)

    def save(self) -> tuple[_State, int]:
        state = _State(self._emulator.get_state(), self._whole_screen(), dict(self.scope))
        return state, len(state.memory) + state.screen.nbytes

    def restore(self, state: _State) -> None:
        self._emulator.set_state(state.memory)
        self._restart_rules()
        self._screen = state.screen
        self.scope.update(state.scope)

    def answer(self, question: str) -> float:
        assert question == "fps"
        return self.fps

    def _restart_rules(self) -> None:
        """The integration's rewards count from the present state."""
        self._data.reset()
        self._data.update_ram()

    def _mask_of(self, held: tuple[str, ...]) -> np.ndarray:
        return np.array([button in held for button in self._buttons], np.uint8)

    def _whole_screen(self) -> np.ndarray:
        if self._screen is None:
            turns = self._emulator.get_rotation() % 4  # of an arcade machine's screen
            screen = self._emulator.get_screen()
            self._screen = np.ascontiguousarray(np.rot90(screen, turns)) if turns else screen
        return self._screen


def _host(launch: tuple[Rom, Path | None, int], shared: mmap.mmap) -> FrameHost:
    return FrameHost(Emulator(*launch), shared)


if __name__ == "__main__":
    faulthandler.enable()
    serve(_host)
