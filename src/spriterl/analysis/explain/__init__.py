"""`spriterl explain` shows what a trained agent sees and does, on one page."""

import io
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from pydantic import Field

from spriterl.agents.linear.sarsa import Sarsa
from spriterl.agents.linear.screen import ScreenEncoder
from spriterl.agents.sprite.encoder import Objects
from spriterl.analysis.explain.decisions import study
from spriterl.analysis.explain.features import strongest_features
from spriterl.analysis.explain.object_kinds import kinds_and_pairs
from spriterl.analysis.explain.places import places
from spriterl.analysis.film import save_film, with_boxes
from spriterl.analysis.reports.html import render
from spriterl.core.state import nest
from spriterl.core.validation import checked_argument
from spriterl.games import kinds as games
from spriterl.run.config import catalogue
from spriterl.run.stored_run import StoredRun
from spriterl.system.files import write_text

PAGE = "explain.html"
_CLIP_SECONDS, _CLIP_DECISIONS = 30, 400
_OBJECT_DECISIONS, _LINEAR_DECISIONS = 6000, 1000
_PATIENCE = 60  # seconds of play, after which a slow game gets fewer than those


def explain_run(run: StoredRun, decisions: object, show: bool) -> Path:
    held_in_memory = Annotated[int, Field(ge=1, le=100_000)]
    asked = checked_argument("decisions", decisions, held_in_memory | None)
    patience = math.inf if asked else _PATIENCE
    with run.session(None, show) as session:
        config, game, agent = session.config, session.game, session.agent
        parts: dict[str, Any] = {}
        seconds = game.repeat / game.frame_rate
        filmed = min(max(round(_CLIP_SECONDS / seconds), 1), _CLIP_DECISIONS)
        if isinstance(agent.encoder, Objects):
            play = study(session, asked or _OBJECT_DECISIONS, show, patience)
            parts = kinds_and_pairs(game, agent, play, session.seed)
        elif isinstance(agent.encoder, ScreenEncoder) and isinstance(agent.learner, Sarsa):
            play = study(session, asked or _LINEAR_DECISIONS, show, patience)
            parts = {"features": strongest_features(game, agent, play)}
        else:
            play = study(session, asked or filmed, show)
        if figure := config.row.get("figure"):
            with TemporaryDirectory() as place:
                path = catalogue.resolve(figure)(nest(agent=agent.state()), Path(place))
                parts = {"classes": path and path.read_bytes()}

    clip = io.BytesIO()
    pictures = (
        (with_boxes(one.picture(), one.detections, one.player_box), f"score {one.score:g}")
        for one in play[:filmed]
    )
    save_film(clip, pictures, seconds)
    page = render(
        "explain.html",
        title=f"{config.agent} on {games.short_name(config.game)}",
        frames=session.log.total_frames,
        decisions=len(play),
        clip=clip.getvalue(),
        marked=any(decision.player for decision in play),
        **places(play, seconds),
        **parts,
    )
    write_text(run.folder.path / PAGE, page)
    return run.folder.path / PAGE
