"""A screen of a game, such as a title, a menu or play itself, and what the user is told of it."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Self

import platformdirs
from PIL import Image

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.expressions import as_option
from spriterl.games.hosted.messages import Facts
from spriterl.games.hosted.probe.random_input import are_many, key_plays
from spriterl.games.hosted.probe.trials import Plan, Seen, Trials, tapping
from spriterl.games.kinds import short_name

CONFIRMING = ("return", "space")
SLOWLY = 4  # times as long, for a game that a timer moves a few times a second


class Screen(ABC):
    """It is what the game shows after these items of game.start."""

    def __init__(self, trials: Trials, taps: tuple[str, ...]) -> None:
        self.trials, self.taps, self.state = trials, taps, tapping(*taps)

    def after(self, *taps: str) -> Self:
        return type(self)(self.trials, self.taps + taps)

    def play(self, plan: Plan) -> list[Seen]:
        return self.trials.play(plan, self.state)

    def picture(self, plan: Plan) -> int | None:
        trial = self.play(plan)
        return trial[-1].picture if len(trial) == len(plan) and not trial[-1].ended else None

    @cached_property
    def facts(self) -> Facts | None:
        return self.trials.ask("facts", self.state)

    @property
    def is_ready(self) -> bool:
        """Whether the user's own expressions would let an episode begin here."""
        source, settings, facts = self.trials.source, self.trials.settings, self.facts
        misspelt = not (source.spells(settings.counted) and source.spells(settings.lives))
        return bool(facts and (facts.has_numbers or misspelt) and not facts.is_over)

    @property
    @abstractmethod
    def is_played(self) -> bool:
        """Whether random input here ends in many ways. A menu has only a few."""

    @property
    @abstractmethod
    def follows_mouse(self) -> bool:
        """Whether the picture is another for nearly each place that is pointed at."""

    @property
    @abstractmethod
    def responds(self) -> bool:
        """Whether any input makes a difference."""

    def _is_varied(self, keys: list[str], slowness: float = 1) -> bool:
        trials = map(self.play, key_plays(keys, slowness))
        return are_many(trial[-1].picture for trial in trials if trial)


def choose_start(screen: Screen) -> None:
    """Take the way to this screen as game.start, and say so if it may not be play."""
    if not (screen.is_ready and screen.is_played):
        refuse_inverted(screen)
        _report_doubt(screen)
    screen.trials.choose(start=screen.taps)
    if screen.taps:
        screen.trials.notes.append(
            f"each episode begins with {', '.join(screen.taps)} (game.start)"
        )


def refuse_inverted(screen: Screen) -> None:
    """Refuse a flag such as `running`, with which an episode would begin as the game ends."""
    trials, over = screen.trials, screen.trials.settings.over
    if over and screen.facts and screen.facts.is_over and screen.is_played:
        raise SpriterlError(
            f"game.over: {over} is true while {trials.settings.title} is played, and should turn "
            f"true at its end; use {as_option('over', trials.settings.opposite(over))}"
        )


def _report_doubt(screen: Screen) -> None:
    trials = screen.trials
    if screen.is_played or (screen.follows_mouse and screen.is_ready):
        return
    if (file := _saved(screen)) is None:
        return
    finding = "Input changed little on" if screen.responds else "No key or click seemed to play"
    trials.advice.append(
        f"The set-up may not have got past a title or a menu. {finding} the screen that it "
        f"stopped at, which is in {file}. If that is not the game itself, give the keys and "
        "clicks that lead there, as in --set game.start=return,2s,mouse@320,240+mouse1"
    )


def _saved(screen: Screen) -> Path | None:
    picture = screen.trials.ask("picture", screen.state + tapping("0.1s"))
    if picture is None:
        return None
    folder = platformdirs.user_cache_path("spriterl", ensure_exists=True)
    file = folder / f"{short_name(screen.trials.settings.name)}-start.png"
    Image.fromarray(picture).save(file)
    return file
