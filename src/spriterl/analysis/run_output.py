"""What a run shows as it goes: its settings, what its agent sees, and its learning curve."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import numpy as np
from PIL import Image

from spriterl.analysis.film import with_boxes
from spriterl.analysis.summary import heading, settings_lines, setup_lines
from spriterl.core.interfaces import Agent
from spriterl.core.state import nest
from spriterl.core.views import PictureCheck
from spriterl.games.kinds import short_name
from spriterl.games.palette import to_rgb
from spriterl.rl.policy import Sight
from spriterl.run.calibration import RandomPlay
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash
from spriterl.run.storage.folder import CURVE, SEES
from spriterl.run.training.trainer import Training
from spriterl.system.files import replacing
from spriterl.system.progress import say

_FEWEST, _MOST = 60, 1000  # decisions of random play: more only while nothing shows
_SHOWN, _ZOOM, _GAP = 4, 2, 8  # pictures, their enlargement, and the pixels between them


def announce(training: Training, notes: Sequence[str]) -> None:
    """On a user's game it leaves out the settings, which `config.json` has."""
    config, clock = training.config, training.clock
    lines = [heading(config.document(), training.folder.path, clock.minutes if clock else None)]
    if not config.kind.is_users:
        lines += settings_lines(config.document(), config.off_protocol())
    say("\n".join(lines + setup_lines(notes, training.game.advice)), training.show)


def show_first_look(training: Training) -> None:
    """A strict protocol allows no play for it."""
    config = training.config
    if not config.strict and (picture := first_look(config, training.agent, training.crashes.meet)):
        with _harmless(), replacing(training.folder.path / SEES) as partial:
            picture.save(partial, "PNG")


def draw_results(training: Training) -> None:
    config, log, path = training.config, training.log, training.folder.path
    protocol = f"{config.run.protocol}, " if config.run.protocol else ""
    title = f"{config.agent} on {short_name(config.game)} ({protocol}seed {config.run.seed})"
    with _harmless():
        from spriterl.analysis.reports.curve import save_curve  # loads Matplotlib

        if log:
            window = catalogue.window(config.run.protocol)
            with replacing(path / CURVE) as partial:
                save_curve(partial, log.frames, log.scores, window, title)
        if figure := config.row.get("figure"):
            catalogue.resolve(figure)(nest(agent=training.agent.state()), path)


@contextmanager
def _harmless() -> Iterator[None]:
    """A picture that fails must not cost the result."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"a picture could not be made: {error!r:.200}", stacklevel=1)


def first_look(config: Config, agent: Agent, on_crash: OnCrash) -> Image.Image | None:
    """Random play as the agent sees it, with a warning if that is nothing. Some see no picture."""
    if not agent.encoder or agent.view == "objects":
        return None
    sight, check, pictures = Sight(agent.encoder.fork()), PictureCheck(), list[np.ndarray]()
    frames = _MOST * config.sections["game"].repeat
    with closing(iter(RandomPlay(config, agent.view, frames, False, on_crash))) as play:
        for number, step in enumerate(play):
            if step.first:
                sight.reset()
            elif step.action is not None:
                sight.note_action(step.action)
            sight.see(view := step.view)
            found = sight.encoder.found()
            enough = check.see(view, found is None or len(found.objects) > 0) and number >= _FEWEST
            if enough or number % (_FEWEST // _SHOWN) == 0:
                rgb = (to_rgb(view) if view.ndim == 2 else view).repeat(_ZOOM, 0).repeat(_ZOOM, 1)
                pictures.append(with_boxes(rgb, *found, _ZOOM) if found else rgb)
            if enough:
                break
    check.warn()
    if not pictures:
        return None
    gap = ((0, 0), (0, _GAP), (0, 0))
    padded = [np.pad(picture, gap, constant_values=255) for picture in pictures[-_SHOWN:]]
    return Image.fromarray(np.hstack(padded)[:, :-_GAP])
