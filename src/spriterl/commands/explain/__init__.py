"""What a trained agent sees and does, on one page: what `spriterl explain` does."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from spriterl.commands.evaluation import open_run
from spriterl.commands.explain.features import strongest_features
from spriterl.commands.explain.kinds import kinds_and_pairs
from spriterl.commands.explain.play import study
from spriterl.config import catalogue
from spriterl.core.state import nest
from spriterl.linear.screen import ScreenEncoder
from spriterl.reports.film import save_film, with_boxes
from spriterl.reports.html import render
from spriterl.rl.sarsa import Sarsa
from spriterl.sprite.features.encoder import Objects
from spriterl.storage.files import write_text
from spriterl.storage.folder import RunFolder

PAGE = "explain.html"
_CLIP_SECONDS, _CLIP_DECISIONS = 30, 400


def explain_run(folder: RunFolder, show: bool, env: Any) -> Path:
    config, request, game, trained, log = open_run(folder, None, env)
    agent = cast(Any, trained)
    encoder = getattr(agent, "encoder", None)
    objects = isinstance(encoder, Objects)
    linear = isinstance(encoder, ScreenEncoder) and isinstance(agent.learner, Sarsa)
    seconds = game.repeat / game.frame_rate
    filmed = min(max(round(_CLIP_SECONDS / seconds), 1), _CLIP_DECISIONS)
    count = 6000 if objects else 1000 if linear else filmed
    play = study(game, agent, request.seed, count, show)

    clip = io.BytesIO()
    shots = ((with_boxes(s.picture(), s.things), f"score {s.score:g}") for s in play[:filmed])
    save_film(clip, shots, seconds)
    parts: dict[str, Any] = {}
    if objects:
        parts = kinds_and_pairs(game, agent, play, request.seed)
    elif linear:
        parts = {"features": strongest_features(game, agent, play)}
    elif figure := catalogue.agents()[config.agent].get("figure"):
        with TemporaryDirectory() as place:
            path = catalogue.resolve(figure)(nest(agent=agent.state()), Path(place))
            parts = {"classes": path and path.read_bytes()}
    page = render(
        "explain.html",
        title=f"{config.agent} on {config.game}",
        frames=log.total_frames,
        decisions=len(play),
        clip=clip.getvalue(),
        **parts,
    )
    write_text(folder.path / PAGE, page)
    return folder.path / PAGE
