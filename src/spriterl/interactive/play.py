"""An agent in a live window, where a person's keys take over: what `spriterl play` does."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from spriterl.analysis.watch import boxed
from spriterl.core.interfaces import Actor, Game
from spriterl.core.names import shell_command
from spriterl.core.validation import checked_count
from spriterl.interactive.window import Closed, Window, open_display
from spriterl.run.evaluate import described
from spriterl.run.rollout import Rollout
from spriterl.run.stored_run import StoredAgent
from spriterl.system.progress import say


class _Together(Actor):
    """The player goes on looking while the person plays, so it can take back at any moment."""

    def __init__(self, player: Actor, game: Game, window: Window, name: str) -> None:
        self._player, self._game, self._window, self._name = player, game, window, name
        self.view = player.view
        self.score, self.yours = 0.0, 0
        self._who = name

    def reset(self) -> None:
        self._player.reset()
        self.score = 0.0

    def act(self, view: np.ndarray, reward: float) -> int:
        self.score += reward
        window, action = self._window, self._player.act(view, reward)
        picture, drawn = self._game.full_picture(), None
        title = f"{self._who}: score {self.score:g}"
        if window.boxes and (found := self._player.found()) is not None:
            drawn = boxed(picture, found, self._game)
        elif window.boxes:
            title += f" ({self._name} finds no objects)"
        window.show(picture, title, drawn)
        busy, own = window.busy, window.action()
        if not busy or own is None:
            self._who = self._name
            return action
        self._who, self.yours = "you", self.yours + 1
        self._player.overruled(own)
        return own

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        self._player.finish(view, reward, terminated)


def play(
    stored: StoredAgent,
    changes: Mapping[str, Any],
    episodes: object,
    seed: int | None,
    boxes: bool,
    show: bool,
) -> dict[str, Any]:
    """Untouched, its first episode is the first that `evaluate` plays with this seed."""
    count = None if episodes is None else checked_count("episodes", episodes)
    scores: list[float] = []
    otherwise = f"`{shell_command('spriterl', 'watch', stored.path)}` films a GIF instead"
    with (
        stored.session(seed, show, changes) as session,
        open_display(otherwise) as display,
        suppress(Closed),
    ):
        config, game = session.config, session.game
        window = Window(display, game, config.game)
        window.boxes = boxes
        actor = _Together(session.player(), game, window, config.agent)
        say(f"{window.legend()} {window.boxes_key.title()} shows and hides the boxes.", show)
        while len(scores) != count:
            last = Rollout(game, actor, session.crashes.meet).finish().last
            scores.append(last.score)
            if last.over:
                say(f"episode {len(scores)}: score {last.score:g}", show)
                window.linger(game.full_picture(), f"the end: score {last.score:g}")
    played = {"seed": session.seed, "scores": scores, "your_decisions": actor.yours}
    return described(config) | played
