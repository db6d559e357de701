"""Filming random play, with what an encoder finds in it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from time import perf_counter

import numpy as np
from PIL import Image

from spriterl.agents.random_play import RandomAgent
from spriterl.agents.sprite.encoder import Objects
from spriterl.analysis.check.screen_readings import ScreenReadings
from spriterl.analysis.film import save_film
from spriterl.analysis.watch import boxed
from spriterl.core.errors import SpriterlError
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.core.views import PictureCheck
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Step, Trajectory
from spriterl.run.tape import TapedGame
from spriterl.system.progress import progress

_PLAY_SECONDS = 20
_CLOCK_SECONDS = 4  # after which the film of a slow game ends early
_END_SECONDS = 0.8  # for which an episode's last picture stays
_LONGEST_SIDE = 512  # pixels
_STARTS = 10  # that may crash before there is a picture


@dataclass
class RandomFilm:
    """This is what the film has shown."""

    screen: ScreenReadings
    episodes: list[Trajectory] = field(default_factory=list)
    pictures: PictureCheck = field(default_factory=PictureCheck)
    kinds: set[int] = field(default_factory=set)
    has_player: bool = False
    needs_player: bool = True

    @property
    def lacks_player(self) -> bool:
        return self.needs_player and not self.has_player


def film_random_play(
    game: TapedGame, encoder: Objects, config: Config, path: Path, on_crash: OnCrash, show: bool
) -> RandomFilm:
    """Each caption has the score and the action that led to the picture, or says what has ended."""
    film = RandomFilm(ScreenReadings(config.sections["game"]), needs_player=encoder.needs_player)
    seconds = game.repeat / game.frame_rate
    actor = RandomAgent(Settings(), (), game.actions, stream(config.run.seed, "check/actions"))

    def seen(step: Step) -> np.ndarray:
        if step.action is None:
            encoder.reset()
        else:
            encoder.note_action(step.action)
        encoder.observe(view := game.view(encoder.view))
        found = encoder.found()
        film.pictures.see(view, len(found.objects) > 0)
        film.kinds.update(found.objects["kind"].tolist())
        film.has_player |= found.player is not None
        picture = game.full_picture()
        return film.screen.marked(boxed(_shrunk(picture), found, game), picture)

    def frames() -> Iterator[tuple[np.ndarray, str]]:
        picture = None
        while picture is not None or len(film.episodes) < _STARTS:
            with Rollout(game, actor, on_crash) as rollout:
                film.episodes.append(rollout.trajectory)
                for step in rollout:
                    picture = seen(step)
                    action = "start" if step.action is None else game.action_names[step.action]
                    yield picture, f"score {step.score:g}   {film.screen.caption}{action}"
            if picture is not None:
                last = rollout.trajectory.last
                ending = "crashed" if rollout.trajectory.crash else "episode over"
                stay = max(round(_END_SECONDS / seconds), 1)
                yield from repeat((picture, f"score {last.score:g}   {ending}"), stay)
        raise SpriterlError("the game crashed at every start, so there is nothing to film")

    count = max(round(_PLAY_SECONDS / seconds), 2)
    save_film(path, _first(frames(), count, game.repeat, show), seconds)
    return film


def _first(
    frames: Iterator[tuple[np.ndarray, str]], count: int, held: int, show: bool
) -> Iterator[tuple[np.ndarray, str]]:
    """Yield so many frames, or what the clock allows. The first may wait for the game to start."""
    with progress("filming", count, "pictures", show) as bar:
        for number, frame in enumerate(frames, 1):
            if number == 1:
                end = perf_counter() + _CLOCK_SECONDS
            yield frame
            bar.update(number, number * held)
            if number == count or perf_counter() > end:
                return


def _shrunk(picture: np.ndarray) -> np.ndarray:
    """The nearest pixel keeps the colours few, which makes a GIF quick to write."""
    image = Image.fromarray(picture)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.NEAREST, None)
    return np.asarray(image)
