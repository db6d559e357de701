"""Filming an episode: what `spriterl watch` does."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from spriterl.commands.evaluation import described, open_run
from spriterl.core.errors import SpriterlError
from spriterl.core.seeding import stream
from spriterl.storage.files import replacing
from spriterl.storage.folder import RunFolder
from spriterl.training.loop import Moment, decisions
from spriterl.training.progress import progress


def watch(
    folder: RunFolder,
    out: str | os.PathLike[str],
    seed: int | None,
    seconds: float,
    boxes: bool,
    show: bool,
    env: Any,
) -> dict[str, Any]:
    """Film the first episode that `evaluate` plays with this seed, for `seconds` at most."""
    from spriterl.reports.film import save_film, with_boxes  # loads Pillow
    from spriterl.sprite.features.encoder import Objects

    path = Path(out).expanduser()
    if path.suffix.lower() != ".gif":
        raise SpriterlError(f"watch writes a GIF, so the name {str(path)!r} should end in .gif")
    config, request, game, agent, _ = open_run(folder, seed, env, seconds=seconds)
    player = agent.player(stream(request.seed, "eval/actions"))
    limit = max(1, round(request.seconds * game.frame_rate))
    last = Moment(0, 0.0, None)

    encoder = getattr(agent, "encoder", None)
    if boxes and not isinstance(encoder, Objects):
        raise SpriterlError(f"{config.agent} finds no objects, so it has no boxes; sprite does")

    def shots() -> Iterator[tuple[np.ndarray, str]]:
        nonlocal last
        with progress("filming", limit, "frames", show) as bar:
            for last, rgb in decisions(game, player):
                bar.update(last.frames, last.frames)
                if boxes and isinstance(encoder, Objects):
                    rgb = with_boxes(rgb, encoder.things[encoder.kept[encoder.things["kind"]]])
                yield rgb, f"{config.agent}   score {last.score:g}"
                if last.frames >= limit:
                    return

    with replacing(path) as partial:
        save_film(partial, shots(), game.repeat / game.frame_rate)
    film = {"seed": request.seed, "frames": last.frames, "score": last.score, "out": str(path)}
    return described(config) | film
