"""The commands and their flags. Each imports its work when it runs, which keeps `--help` quick."""

import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from spriterl.cli import playing, shipping
from spriterl.cli.flags import (
    STDOUT,
    Agent,
    Assignments,
    Episodes,
    Folder,
    Frames,
    Json,
    PlaySeed,
    Protocol,
    Seed,
    Trust,
    Workers,
    app,
    show,
)
from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.system.forking import COMMAND_LINE
from spriterl.system.stopping import Stopped


@contextmanager
def _saying_how_to_resume() -> Iterator[None]:
    try:
        yield
    except Stopped as stop:
        print(f"\n{stop}", file=sys.stderr)
        raise typer.Exit(128 + stop.signal_number) from None


@app.command()
@_saying_how_to_resume()
def train(
    game: Annotated[
        str,
        Argument(metavar="GAME", help="See `spriterl list games`, or gym:ID, or pygame:FILE.py."),
    ],
    agent: Agent = None,
    protocol: Protocol = None,
    frames: Frames = None,
    episodes: Episodes = None,
    seed: Seed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. [default: runs/GAME-AGENT-SEED]")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")] = None,
    assignments: Assignments = None,
    workers: Workers = None,
    demos: Annotated[
        Path | None, Option("--demos", metavar="DEMOS", help="Learn from what `record` kept, too.")
    ] = None,
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Log each episode to DIR/tensorboard too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train an agent on a game.

    With no budget it takes a few minutes, or uses the protocol's own. Ctrl-C saves and
    stops; a second Ctrl-C stops at once.
    """
    from spriterl import api as _api
    from spriterl.cli import output
    from spriterl.run.config.overrides import from_assignments

    run = _api.train(
        game,
        agent,
        protocol=protocol,
        frames=frames,
        episodes=episodes,
        seed=seed,
        out=out,
        config=config,
        workers=workers,
        demos=demos,
        settings=from_assignments([*(assignments or []), *["log.tensorboard=true"] * tensorboard]),
    )
    show(*output.run(run), as_json)


@app.command()
@_saying_how_to_resume()
def resume(
    folder: Folder,
    frames: Frames = None,
    episodes: Episodes = None,
    workers: Workers = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Go on with a run, to its old total or a new one."""
    from spriterl.cli import output
    from spriterl.run import train as run
    from spriterl.run.storage.folder import RunFolder

    result = run.resume(
        RunFolder(folder), frames, episodes, show=True, workers=workers, trust=trust
    )
    show(*output.run(result), as_json)


@app.command("eval")
def evaluate(
    folder: Folder,
    episodes: Annotated[str, Option(metavar="N", help="How many to play.")] = "30",
    seed: PlaySeed = None,
    workers: Workers = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Score a run's agent, without changing it."""
    from spriterl.cli import output
    from spriterl.run import evaluate as evaluation
    from spriterl.run.storage.folder import RunFolder

    result = evaluation.evaluate(
        RunFolder(folder), episodes, seed, show=True, workers=workers, trust=trust
    )
    show(result, output.evaluation(result), as_json)


for command in (*playing.COMMANDS, *shipping.COMMANDS):
    app.command()(command)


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
    from spriterl.run.config.overrides import from_assignments

    result = survey(source, out, from_assignments(assignments or []) | {"seed": seed}, show=True)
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
    from spriterl.cli import output
    from spriterl.run.storage.folder import RunFolder

    result = q_distance(RunFolder(folder), RunFolder(opt_folder), episodes, show=True, trust=trust)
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
    from spriterl.cli import output
    from spriterl.run.config.overrides import from_assignments

    layers = (
        from_assignments(assignments or []),
        {"agent": agent, "protocol": protocol, "seed": seed},
    )
    result = bench_games(games, layers, frames, warm_up, workers, show=True)
    show(result, output.bench(result), as_json)


@app.command()
@_saying_how_to_resume()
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
    from spriterl.cli import output
    from spriterl.run.config.overrides import from_assignments
    from spriterl.suites.runner import run_suite

    lists = {
        "games": games,
        "agents": agents,
        "seeds": seeds,
        "frames": frames,
        "episodes": episodes,
    }
    changes = from_assignments(assignments or []) | {
        k: v for k, v in lists.items() if v is not None
    }
    options = {"workers": workers, "ray": ray, "gpus": gpus, "shard": shard, "drop": drop}
    result = run_suite(
        source, changes, out, options | {"dry_run": dry_run, "trust": trust}, show=True
    )
    show(result, output.dry_run(result) if dry_run else output.suite(result), as_json)
    if result.get("failed"):
        raise typer.Exit(1)


@app.command()
def status(
    folder: Annotated[Path, Argument(metavar="DIR", help="A suite's folder.")],
    as_json: Json = False,
) -> None:
    """Show how far a suite is, from any terminal."""
    from spriterl.cli import output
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
    from spriterl.cli import output

    show(*output.listing(what), as_json)


def main() -> None:
    """Run a command. A user's mistake is one line on stderr, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe or a file is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    STDOUT.set(sys.stdout)
    before = COMMAND_LINE.set(True)
    try:
        with redirect_stdout(sys.stderr if "--json" in sys.argv else sys.stdout):
            app(prog_name="spriterl")
    except SpriterlError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    except WorkerLost as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except GameCrash as crash:
        print(crash, *getattr(crash, "__notes__", ()), sep="\n", file=sys.stderr)
        sys.exit(1)
    finally:
        COMMAND_LINE.reset(before)
