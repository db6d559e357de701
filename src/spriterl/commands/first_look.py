"""What a fitted agent sees, in a picture, and a warning if that is nothing."""

import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from spriterl.config.assembly import RandomPlay
from spriterl.config.config import Config
from spriterl.core.protocols import Agent
from spriterl.games.palette import to_rgb
from spriterl.reports.film import with_boxes
from spriterl.rl.policy import Sight

_FEWEST, _MOST = 60, 1000  # decisions of random play: more only while nothing shows
_SHOWN = 4


def first_look(config: Config, agent: Agent, path: Path) -> Image.Image | None:
    """The picture, to be saved at `path`. None for an agent that reads no picture of ours."""
    if not agent.encoder or agent.view == "objects":
        return None
    sight, shots, objects = Sight(agent.encoder.twin()), list[np.ndarray](), 0
    first, changed, repeat = None, False, config.sections["game"].repeat
    with closing(
        iter(RandomPlay(config, agent.view, _MOST * repeat, False, lambda *_: None))
    ) as play:
        for number, glimpse in enumerate(play, 1):
            if glimpse.first:
                sight.reset()
            sight.see(view := glimpse.view)
            found = sight.encoder.found()
            first = view.copy() if first is None else first
            changed, objects = (
                changed or (view != first).any(),
                objects or found is None or len(found),
            )
            if number % (_FEWEST // _SHOWN) == 0 or (number > _FEWEST and changed and objects):
                rgb = to_rgb(view) if view.ndim == 2 else view.copy()
                shots.append(rgb if found is None else with_boxes(rgb, found))
            if number >= _FEWEST and changed and objects:
                break
    assert first is not None
    if not (changed and objects):
        blank = (first == first[0, 0]).all()
        sees = "no object" if changed else f"{'a blank' if blank else 'an unchanging'} picture"
        warnings.warn(
            f"the agent sees {sees} in {_MOST:,} steps of random play, so it may learn nothing; "
            f"look at {path}",
            stacklevel=1,
        )
    gap = ((0, 0), (0, 4), (0, 0))
    sheet = np.hstack([np.pad(shot, gap, constant_values=255) for shot in shots[-_SHOWN:]])[:, :-4]
    return Image.fromarray(sheet.repeat(2, 0).repeat(2, 1))
