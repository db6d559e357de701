"""The commands that show a game being played."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spriterl.cli.flags import Folder, Json, PlaySeed, show


def watch(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="FILE.gif", help="The GIF. [default: DIR/play.gif]")
    ] = None,
    seconds: Annotated[float, Option(metavar="N", help="The most play to film; up to 300.")] = 60,
    boxes: Annotated[bool, Option("--boxes", help="Draw sprite's objects, by kind.")] = False,
    seed: PlaySeed = None,
    as_json: Json = False,
) -> None:
    """Film one episode of a run's agent as a GIF."""
    from spriterl import _api

    film = _api.watch(folder, out, seconds=seconds, boxes=boxes, seed=seed)
    text = f"Wrote {film['out']}: {film['frames']:,} frames of play, score {film['score']:g}"
    show(film, text, as_json)


COMMANDS = (watch,)
