"""Demonstrations, by a person or a script: what `spriterl record` does."""

import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Actor, Game
from spriterl.core.validation import checked_count
from spriterl.interactive.keyboard import Keyboard, keys_of
from spriterl.interactive.window import Closed, Window, open_display
from spriterl.run import assembly
from spriterl.run.config import trust
from spriterl.run.config.config import Config
from spriterl.run.kept_episodes import label_of, refuse_if_foreign
from spriterl.run.rollout import Rollout, Trajectory
from spriterl.run.storage import episodes as kept
from spriterl.run.storage.episodes import PlayedBy
from spriterl.run.tape import Randomness, TapedGame, taping
from spriterl.system.files import writing
from spriterl.system.progress import say
from spriterl.system.stopping import Stopped, StopRequest, stop_requests

Policy = Callable[[np.ndarray], int | str | Iterable[str]]


class _Person(Actor):
    """An episode waits for its first key. So does each decision, if no action means no key."""

    def __init__(self, window: Window, game: Game, stop: StopRequest) -> None:
        self._window, self._game, self._stop = window, game, stop
        self.view = game.own_view
        self.reset()

    def reset(self) -> None:
        self._score, self._begun = 0.0, False

    def act(self, view: np.ndarray, reward: float) -> int:
        self._score += reward
        window, picture = self._window, self._game.full_picture()
        while not self._stop.signal_number:
            title = f"recording: score {self._score:g}" if self._begun else "press a key to start"
            window.show(picture, title)
            self._begun |= window.touched or window.busy
            if self._begun and (action := window.action()) is not None:
                return action
        raise Closed


class _Script(Actor):
    def __init__(self, policy: Policy, game: Game) -> None:
        self._policy, self._game, self._keys = policy, game, keys_of(game)
        self.view = game.own_view
        self._keyboard = Keyboard(self._keys)
        self._randomness = Randomness()  # what it draws must not move the game's own draws

    def act(self, view: np.ndarray, reward: float) -> int:
        picture = self._game.full_picture().copy()
        with self._randomness.own():
            choice = self._policy(picture)
        action = None
        if isinstance(choice, Integral):
            action = int(choice) if choice in range(len(self._keys)) else None
        elif isinstance(choice, str | list | tuple | set | frozenset):
            keys = choice.split("+") if isinstance(choice, str) else map(str, choice)
            action = self._keyboard.exactly(filter(None, (key.strip().lower() for key in keys)))
        if action is None:
            known = ", ".join(repr("+".join(sorted(k))) for k in self._keys if k is not None)
            raise SpriterlError(
                f"the policy gave {choice!r:.60}; it should give an action from 0 to "
                f"{len(self._keys) - 1}, or the keys of one: {known:.300}"
            )
        return action


def record(
    config: Config, out: str | os.PathLike[str], episodes: object, policy: Policy | None, show: bool
) -> dict[str, Any]:
    """Add episodes to the folder `out`. With no `policy`, a person plays them in a window."""
    episodes = 1 if policy and episodes is None else episodes
    count = None if episodes is None else checked_count("episodes", episodes)
    folder = Path(out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise SpriterlError(f"{folder} is a file; demonstrations go into a folder")
    earlier = kept.files(folder)
    added: list[dict[str, Any]] = []
    config = config.pinned()
    game = assembly.build_game(config, f"record {len(earlier)}")  # so that no start is repeated
    trust.remember(config.with_game(game.chosen))
    with ExitStack() as stack:
        taped = stack.enter_context(taping(game))
        by: PlayedBy = "script" if policy else "person"
        for path in earlier[-1:]:
            refuse_if_foreign(path, kept.read(path)[1], label_of(config, game))
        for note in game.notes:
            say(note, show)
        stop, window = stack.enter_context(stop_requests()), None
        stop.patient = True
        actor: Actor
        if policy:
            actor = _Script(policy, taped)
        else:
            otherwise = "in Python, spriterl.record(..., policy=) records a script instead"
            window = Window(stack.enter_context(open_display(otherwise)), game, config.game)
            actor = _Person(window, taped, stop)
            say(f"{window.legend()} Any key starts an episode.", show)
        with writing(folder):  # before anyone has played for nothing
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()

        def keep(played: Trajectory) -> None:
            last, crash = played.last, played.crash and played.crash.text
            label = label_of(config, game, last.score, crash, by)
            path = kept.add(folder, played.tape.state(), label)
            facts = {"score": last.score, "decisions": len(played.tape.actions)}
            added.append({"file": str(path), **facts, "finished": last.over})
            ending = "" if last.over else ", unfinished"
            say(f"Kept {path}: score {last.score:g}{', up to a crash' if crash else ending}", show)

        with suppress(Closed, KeyboardInterrupt):
            while len(added) != count and not stop.signal_number:
                _demonstrate(taped, actor, keep, stop)
                if window:
                    window.linger(game.full_picture(), f"kept: score {added[-1]['score']:g}")
    if stop.signal_number:
        raise Stopped(f"Stopped. Episodes added to {folder}: {len(added)}", stop.signal_number)
    about = {"game": config.game, "protocol": config.run.protocol, "played_by": by}
    return about | {"out": str(folder), "episodes": added}


def _demonstrate(
    game: TapedGame, actor: Actor, keep: Callable[[Trajectory], None], stop: StopRequest
) -> None:
    """Play one episode, and keep it however it ends."""
    rollout = Rollout(game, actor)
    played = rollout.trajectory
    try:
        with rollout:
            for _ in rollout:
                if stop.signal_number:
                    raise Closed
            game.check()
    finally:
        if not played.crash:  # an interrupt may have come in the middle of an action
            del played.tape.actions[played.last.decisions :]
        if played.crash or played.tape.actions:
            keep(played)
    if played.crash and played.crash.error:
        raise played.crash.error
