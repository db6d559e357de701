"""The commands that show what an agent sees, and how fast it learns."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import spriterl
from spriterl.cli import output
from spriterl.cli.flags import (
    Agent,
    Assignments,
    Folder,
    Json,
    Protocol,
    Seed,
    Trust,
    Workers,
    app,
    show,
)
from spriterl.run.config.overrides import from_assignments


@app.command()
def explain(
    folder: Folder,
    decisions: Annotated[
        str | None, Option(metavar="N", help="How much play to study. [default: 6,000 for sprite]")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Show what a run's agent sees and does, in DIR/explain.html."""

    page = spriterl.explain(folder, decisions=decisions, trust=trust)
    show({"out": str(page)}, f"Wrote {page}", as_json)


@app.command()
def objects(
    source: Annotated[
        str, Argument(metavar="SOURCE", help="A game, a folder of screenshots, a GIF or a video.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write to.")],
    seed: Seed = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Find objects: a GIF with boxes, a gallery of the kinds, and COCO JSON."""
    from spriterl.analysis.objects import survey

    result = survey(source, out, from_assignments(assignments) | {"seed": seed}, show=True)
    text = (
        f"{result['objects']:,} objects of {result['kinds']} kinds in {result['frames']:,} frames. "
        f"Wrote {', '.join(result['files'])} in {result['out']}"
    )
    show(result, text, as_json)


@app.command()
def distance(
    folder: Folder,
    opt_folder: Annotated[Path, Argument(metavar="OPT_DIR", help="A run of the agent opt.")],
    episodes: Annotated[str, Option(metavar="N", help="How many to compare them on.")] = "10",
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Measure how far a deep agent's Q is from opt's."""
    from spriterl.analysis.distance import q_distance
    from spriterl.run.stored_run import StoredRun

    runs = StoredRun(folder, trusted=trust), StoredRun(opt_folder, trusted=trust)
    result = q_distance(*runs, episodes, show=True)
    show(result, output.distance(result), as_json)


@app.command()
def bench(
    games: Annotated[list[str], Argument(metavar="GAME...", help="See `spriterl list games`.")],
    agent: Agent = None,
    protocol: Protocol = None,
    frames: Annotated[
        str | None, Option(metavar="N", help="Frames to time. [default: about ten seconds']")
    ] = None,
    warm_up: Annotated[
        str | None, Option(metavar="N", help="Frames to train first. [default: the same]")
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Time training against the bare emulator."""
    from spriterl.analysis.bench import bench_games

    layers = (
        from_assignments(assignments),
        {"agent": agent, "protocol": protocol, "seed": seed},
    )
    result = bench_games(games, layers, frames, warm_up, workers, show=True)
    show(result, output.bench(result), as_json)
