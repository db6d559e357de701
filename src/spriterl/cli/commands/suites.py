"""The commands for many runs, and the list of what can be run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from spriterl.cli import output
from spriterl.cli.flags import (
    Assignments,
    Episodes,
    Frames,
    Json,
    Trust,
    app,
    saying_what_was_kept,
    show,
)
from spriterl.run.config.overrides import from_assignments


@app.command()
@saying_what_was_kept()
def suite(
    source: Annotated[str, Argument(metavar="NAME|FILE.toml", help="See `spriterl list suites`.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for all its runs.")],
    workers: Annotated[
        int | None, Option(metavar="N", help="Runs at a time. [default: one for each core]")
    ] = None,
    ray: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on Ray: HOST:PORT, auto, or local.")
    ] = None,
    gpus: Annotated[
        float, Option(metavar="SHARE", help="On Ray, the share of a GPU for each deep agent.")
    ] = 0,
    shard: Annotated[str | None, Option(metavar="I/N", help="Run only part I of N.")] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the runs and estimate their cost.")
    ] = False,
    drop: Annotated[
        str | None, Option(metavar="replay|checkpoint", help="Delete this from finished runs.")
    ] = None,
    games: Annotated[str | None, Option(metavar="A,B", help="These games instead.")] = None,
    agents: Annotated[str | None, Option(metavar="A,B", help="These agents instead.")] = None,
    seeds: Annotated[str | None, Option(metavar="0,1|0-4", help="These seeds instead.")] = None,
    frames: Frames = None,
    episodes: Episodes = None,
    assignments: Assignments = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Train games × agents × seeds.

    A rerun skips what is finished and resumes what is not. The exit status is 1 if a run failed.
    """
    from spriterl.suites.runner import run_suite

    lists = {
        "games": games,
        "agents": agents,
        "seeds": seeds,
        "frames": frames,
        "episodes": episodes,
    }
    changes = from_assignments(assignments) | {k: v for k, v in lists.items() if v is not None}
    options = {"workers": workers, "ray": ray, "gpus": gpus, "shard": shard, "drop": drop}
    result = run_suite(
        source, changes, out, options | {"dry_run": dry_run, "trust": trust}, show=True
    )
    show(result, output.dry_run(result) if dry_run else output.suite(result), as_json)
    if result.get("failed"):
        raise Exit(1)


@app.command()
def status(
    folder: Annotated[Path, Argument(metavar="DIR", help="A suite's folder.")],
    as_json: Json = False,
) -> None:
    """Show how far a suite is, from any terminal."""
    from spriterl.suites.folder import SuiteFolder

    runs = SuiteFolder(folder).status()
    show({"runs": runs}, output.status(runs), as_json)


@app.command()
def report(
    sources: Annotated[
        list[Path], Argument(metavar="DIR...", help="Folders with runs, or CSV files of them.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the report.")],
    as_json: Json = False,
) -> None:
    """Turn runs into tables and figures, on one page."""
    from spriterl.analysis.reports.report import report

    result = report(sources, out, show=True)
    show(result, f"{result['summary']} Wrote {result['page']}", as_json)


@app.command("list")
def list_(
    what: Annotated[str, Argument(metavar="games|agents|protocols|suites")], as_json: Json = False
) -> None:
    """List the games, the agents, the protocols or the built-in suites."""

    show(*output.listing(what), as_json)
