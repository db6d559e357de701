"""The commands that show a game being played."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spriterl.cli.flags import Assignments, Folder, Json, PlaySeed, Protocol, Seed, Trust, show
from spriterl.system.stopping import Stopped

_Boxes = Annotated[bool, Option("--boxes", help="Draw sprite's objects, by kind.")]
_Episodes = Annotated[
    str | None, Option(metavar="N", help="End after so many. [default: when the window closes]")
]


def play(
    folder: Folder,
    episodes: _Episodes = None,
    boxes: _Boxes = False,
    seed: PlaySeed = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Show a run's agent in a window, where your keys take over."""
    from spriterl import api_playing as _api_playing

    result = _api_playing.play(folder, episodes=episodes, boxes=boxes, seed=seed, trust=trust)
    scores = ", ".join(f"{score:g}" for score in result["scores"])
    show(result, f"Scores: {scores}" if scores else "No episode was finished.", as_json)


def watch(
    folder: Folder,
    out: Annotated[
        Path | None, Option(metavar="FILE.gif", help="The GIF. [default: DIR/play.gif]")
    ] = None,
    seconds: Annotated[float, Option(metavar="N", help="The most play to film; up to 300.")] = 60,
    boxes: _Boxes = False,
    seed: PlaySeed = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Film one episode of a run's agent as a GIF."""
    from spriterl import api as _api

    film = _api.watch(folder, out, seconds=seconds, boxes=boxes, seed=seed, trust=trust)
    text = f"Wrote {film['out']}: {film['frames']:,} frames of play, score {film['score']:g}"
    show(film, text, as_json)


def record(
    game: Annotated[str, Argument(metavar="GAME", help="As for `spriterl train`.")],
    out: Annotated[Path, Option(metavar="DEMOS", help="The folder to add the episodes to.")],
    episodes: _Episodes = None,
    protocol: Protocol = None,
    seed: Seed = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Play a game yourself, and keep the episodes for `train --demos`.

    Give it the game's settings that training will have.
    """
    from spriterl import api_playing as _api_playing
    from spriterl.run.config.overrides import from_assignments

    settings = from_assignments(assignments or [])
    try:
        result = _api_playing.record(
            game, out, episodes=episodes, protocol=protocol, seed=seed, settings=settings
        )
    except Stopped as stop:
        print(f"\n{stop}", file=sys.stderr)
        raise Exit(128 + stop.signal_number) from None
    show(result, f"Episodes added to {result['out']}: {len(result['episodes'])}", as_json)


def replay(
    file: Annotated[Path, Argument(metavar="FILE", help="A demonstration, or a crash's episode.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.gif", help="The GIF. [default: beside FILE]")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="N", help="Film only the last. [default: 10 for a crash]")
    ] = None,
    assignments: Assignments = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Play a kept episode again, and film it.

    If the game crashes, its traceback is printed and the exit status is 1.
    """
    from spriterl.analysis import replay
    from spriterl.run.config.overrides import from_assignments

    settings = from_assignments(assignments or [])
    result, _ = replay.replay(file, out, seconds, settings, show=True, env=None, trusted=trust)
    lines = [f"{result['decisions']:,} decisions, score {result['score']:g}."]
    lines += [f"Wrote {result['out']}"] * bool(result["out"])
    was, now = ((result[key] or "").rstrip().rpartition("\n")[2] for key in ("kept_crash", "crash"))
    if now:
        print(result["crash"], file=sys.stderr)
        lines.append("The game crashed again." if now == was else "The game crashed.")
    if was and now != was:
        lines.append(f"The kept crash {'was' if now else 'no longer happens'}: {was}")
    show(result, "\n".join(lines), as_json)
    if now:
        raise Exit(1)


def explain(
    folder: Folder,
    decisions: Annotated[
        str | None, Option(metavar="N", help="How much play to study. [default: 6,000 for sprite]")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Show what a run's agent sees and does, in DIR/explain.html."""
    from spriterl import api as _api

    page = _api.explain(folder, decisions=decisions, trust=trust)
    show({"out": str(page)}, f"Wrote {page}", as_json)


COMMANDS = (play, watch, record, replay, explain)
