"""`spriterl check` works out a game's set-up, films random play, and says what looks wrong."""

import os
from contextlib import closing
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

from spriterl.agents.sprite.encoder import Objects
from spriterl.analysis.check.faults import faults
from spriterl.analysis.check.random_film import film_random_play
from spriterl.analysis.watch import gif_path
from spriterl.core.errors import SpriterlError
from spriterl.games.kinds import short_name
from spriterl.run import assembly
from spriterl.run.calibration import RandomPlay
from spriterl.run.config.config import Config
from spriterl.run.rollout import Trajectory
from spriterl.run.tape import Randomness, TapedGame
from spriterl.run.training.setup import settled
from spriterl.system.files import folder_name, replacing
from spriterl.system.progress import say

_FIT_SECONDS = 7  # on the clock. With the set-up's ten and the film's, a check stays under 30.


def concerns_the_game(key: str) -> bool:
    """Tell if a setting changes how a game is played. Its name is given apart."""
    return key in ("protocol", "seed") or (key.startswith("game.") and key != "game.name")


def check(config: Config, out: str | os.PathLike[str] | None, show: bool) -> dict[str, Any]:
    """The encoder is fitted as `train` would fit it, but to less play where the game is slow."""
    name = short_name(config.game)
    path = gif_path(out or Path("runs", f"{folder_name(name)}-check.gif"))
    if not issubclass(config.parts.get("encoder", object), Objects):
        raise SpriterlError("check shows what sprite sees, so it takes no other agent or encoder")
    say(f"Checking {name}", show)
    config = config.pinned()

    def on_crash(crashed: Trajectory) -> None:
        assert crashed.crash and crashed.crash.error
        if config.sections["game"].on_crash == "stop":
            raise crashed.crash.error

    with closing(assembly.build_game(config, "check")) as game:
        config, notes = settled(config, game)
        encoder = assembly.build_encoder(config, game)
        play = RandomPlay(config, encoder.view, encoder.fit_frames, show, on_crash, _FIT_SECONDS)
        with closing(iter(play)) as steps:
            if (first := next(steps, None)) is None:
                raise SpriterlError("the game crashed at every start, so there is nothing to film")
            encoder.fit(chain([first], steps))
        with Randomness().own(), replacing(path) as partial:
            film = film_random_play(
                TapedGame(game), encoder.fork(), config, partial, on_crash, show
            )

    episodes = [*play.episodes, *film.episodes]
    ended = [one for one in episodes if one.ended]
    settings = config.document()["game"]
    del settings["copies"]  # which go by the agent
    return {
        "game": config.game,
        "settings": {"game": settings},
        "actions": list(game.action_names),
        "notes": notes,
        "advice": [*game.advice, *faults(config, episodes, film)],
        "film": str(path),
        "screen_score": film.screen.document(),
        "kinds": len(film.kinds),
        "player": film.has_player,
        "random_play": {
            "frames": sum(one.last.frames for one in episodes),
            "episodes": len(ended),
            "score": fmean(one.last.score for one in ended or play.episodes),
        },
    }
