"""What a fitted agent sees, in a picture, and a warning if that is nothing."""

from contextlib import closing

import numpy as np
from PIL import Image

from spriterl.analysis.film import with_boxes
from spriterl.core.interfaces import Agent
from spriterl.core.views import PictureCheck
from spriterl.games.palette import to_rgb
from spriterl.rl.policy import Sight
from spriterl.run.calibration import OnCrash, RandomPlay
from spriterl.run.config.config import Config

_FEWEST, _MOST = 60, 1000  # decisions of random play: more only while nothing shows
_SHOWN = 4


def first_look(config: Config, agent: Agent, on_crash: OnCrash) -> Image.Image | None:
    """None for an agent that reads no picture of ours."""
    if not agent.encoder or agent.view == "objects":
        return None
    sight, check, shots = Sight(agent.encoder.fork()), PictureCheck(), list[np.ndarray]()
    frames = _MOST * config.sections["game"].repeat
    with closing(iter(RandomPlay(config, agent.view, frames, False, on_crash))) as play:
        for number, glimpse in enumerate(play):
            if glimpse.first:
                sight.reset()
            sight.see(view := glimpse.view)
            found = sight.encoder.found()
            enough = check.see(view, found is None or len(found) > 0) and number >= _FEWEST
            if enough or number % (_FEWEST // _SHOWN) == 0:
                rgb = to_rgb(view) if view.ndim == 2 else view.copy()
                shots.append(rgb if found is None else with_boxes(rgb, found))
            if enough:
                break
    check.warn()
    if not shots:
        return None
    gap = ((0, 0), (0, 4), (0, 0))
    sheet = np.hstack([np.pad(shot, gap, constant_values=255) for shot in shots[-_SHOWN:]])[:, :-4]
    return Image.fromarray(sheet.repeat(2, 0).repeat(2, 1))
