"""The commands and their flags. Their work is imported when it runs, which keeps `--help` quick."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import spriterl
from spriterl.cli import output
from spriterl.cli.flags import (
    Agent,
    Assignments,
    Boxes,
    ConfigFile,
    Episodes,
    Folder,
    Frames,
    GameAssignments,
    Json,
    Minutes,
    OtherGame,
    PlaySeed,
    Protocol,
    Seed,
    Stored,
    Trust,
    WindowEpisodes,
    Workers,
    app,
    show,
)
from spriterl.run.config.overrides import from_assignments
from spriterl.system.stopping import Stopped


@contextmanager
def _saying_what_was_kept() -> Iterator[None]:
    """Typer would turn the interrupt into a bare exit status."""
    try:
        yield
    except Stopped as stop:
        print(f"\n{stop}", file=sys.stderr)
        raise Exit(128 + stop.signal_number) from None


@app.command()
def check(
    game: Annotated[str, Argument(metavar="GAME", help="As for `spriterl train`.")],
    out: Annotated[
        Path | None, Option(metavar="FILE.gif", help="The film. [default: runs/GAME-check.gif]")
    ] = None,
    protocol: Protocol = None,
    seed: Seed = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Work out a game's set-up and film random play, without training.

    It says what looks wrong. The film has a box around each object, and an arrow at the player.
    """

    settings = from_assignments(assignments or ())
    result = spriterl.check(
        game, out, protocol=protocol, seed=seed, config=config, settings=settings
    )
    flags = {"--protocol": protocol, "--seed": seed, "--config": config}
    words = [word for pair in flags.items() if pair[1] is not None for word in pair]
    words += [word for assignment in assignments or () for word in ("--set", assignment)]
    show(result, output.check(result, [game, *words]), as_json)


@app.command()
@_saying_what_was_kept()
def train(
    game: Annotated[
        str,
        Argument(
            metavar="GAME",
            help="See `spriterl list games`, or gym:ID, pygame:FILE, web:FILE, retro:ROM.",
        ),
    ],
    agent: Agent = None,
    protocol: Protocol = None,
    frames: Frames = None,
    episodes: Episodes = None,
    minutes: Minutes = None,
    seed: Seed = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder. [default: runs/GAME-AGENT-SEED]")
    ] = None,
    config: ConfigFile = None,
    assignments: Assignments = None,
    workers: Workers = None,
    demos: Annotated[
        Path | None, Option("--demos", metavar="DEMOS", help="Learn from what `record` kept, too.")
    ] = None,
    start: Annotated[
        Path | None, Option("--from", metavar="RUN_OR_BOT", help="Start from this trained agent.")
    ] = None,
    trust: Trust = False,
    tensorboard: Annotated[
        bool, Option("--tensorboard", help="Log each episode to DIR/tensorboard too.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train an agent on a game.

    With no budget it takes a few minutes, or uses the protocol's own. On a game of yours
    it ends by saying whether the bot learned. Ctrl-C saves and stops; a second Ctrl-C
    stops at once.
    """

    settings = from_assignments(assignments or ())
    if tensorboard:
        settings["log.tensorboard"] = True
    run = spriterl.train(
        game,
        agent,
        protocol=protocol,
        frames=frames,
        episodes=episodes,
        minutes=minutes,
        seed=seed,
        out=out,
        config=config,
        workers=workers,
        demos=demos,
        start=start,
        trust=trust,
        settings=settings,
    )
    show(*output.run(run), as_json)


@app.command()
@_saying_what_was_kept()
def resume(
    folder: Folder,
    frames: Frames = None,
    episodes: Episodes = None,
    minutes: Minutes = None,
    workers: Workers = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Go on with a run, to its old total or a new one, or for some more minutes."""

    result = spriterl.resume(
        folder, frames=frames, episodes=episodes, minutes=minutes, workers=workers, trust=trust
    )
    show(*output.run(result), as_json)


@app.command("eval")
def evaluate(
    stored: Stored,
    game: OtherGame = None,
    assignments: GameAssignments = None,
    at_least: Annotated[
        str | None, Option(metavar="SCORE", help="Exit with status 1 if the mean score is lower.")
    ] = None,
    episodes: Annotated[str, Option(metavar="N", help="How many to play.")] = "30",
    seed: PlaySeed = None,
    workers: Workers = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Score a trained agent, on its own game or a changed one. It learns nothing."""

    settings = from_assignments(assignments or ())
    result = spriterl.evaluate(
        stored,
        game=game,
        settings=settings,
        at_least=at_least,
        episodes=episodes,
        workers=workers,
        trust=trust,
        seed=seed,
    )
    show(result, output.evaluation(result), as_json)
    if result["passed"] is False:
        raise Exit(1)


@app.command()
def play(
    stored: Stored,
    game: OtherGame = None,
    assignments: GameAssignments = None,
    episodes: WindowEpisodes = None,
    boxes: Boxes = False,
    seed: PlaySeed = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Show a trained agent in a window, where your keys take over."""

    settings = from_assignments(assignments or ())
    result = spriterl.play(
        stored, game=game, settings=settings, episodes=episodes, boxes=boxes, seed=seed, trust=trust
    )
    scores = ", ".join(f"{score:g}" for score in result["scores"])
    show(result, f"Scores: {scores}" if scores else "No episode was finished.", as_json)


@app.command()
def watch(
    stored: Stored,
    game: OtherGame = None,
    assignments: GameAssignments = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.gif", help="The GIF. [default: RUN/play.gif, or BOT.gif]")
    ] = None,
    seconds: Annotated[float, Option(metavar="N", help="The most play to film; up to 300.")] = 60,
    boxes: Boxes = False,
    seed: PlaySeed = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Film one episode of a trained agent as a GIF."""

    settings = from_assignments(assignments or ())
    film = spriterl.watch(
        stored,
        out,
        game=game,
        settings=settings,
        seconds=seconds,
        boxes=boxes,
        seed=seed,
        trust=trust,
    )
    text = f"Wrote {film['out']}: {film['frames']:,} frames of play, score {film['score']:g}"
    show(film, text, as_json)


@app.command()
@_saying_what_was_kept()
def record(
    game: Annotated[str, Argument(metavar="GAME", help="As for `spriterl train`.")],
    out: Annotated[Path, Option(metavar="DEMOS", help="The folder to add the episodes to.")],
    episodes: WindowEpisodes = None,
    protocol: Protocol = None,
    seed: Seed = None,
    assignments: Assignments = None,
    as_json: Json = False,
) -> None:
    """Play a game yourself, and keep the episodes for `train --demos`.

    Give it the game's settings that training will have.
    """

    settings = from_assignments(assignments or ())
    result = spriterl.record(
        game, out, episodes=episodes, protocol=protocol, seed=seed, settings=settings
    )
    show(result, f"Episodes added to {result['out']}: {len(result['episodes'])}", as_json)


@app.command()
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
    from spriterl.analysis import replay_film as replay

    settings = from_assignments(assignments or ())
    result, crash = replay.replay(file, out, seconds, settings, None, trust, show=True)
    if crash:
        print(result["crash"], file=sys.stderr)
    show(result, output.replay(result), as_json)
    if crash:
        raise Exit(1)


@app.command()
@_saying_what_was_kept()
def playtest(
    game: Annotated[str, Argument(metavar="GAME", help="As for `spriterl train`.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the report.")],
    minutes: Annotated[
        str | None, Option(metavar="N", help="A budget on the clock: 5, 0.5. [default: 2]")
    ] = None,
    frames: Annotated[
        str | None, Option(metavar="N", help="A budget in frames of search instead: 200k.")
    ] = None,
    goal: Annotated[
        str | None, Option(metavar="EXPR", help="What to reach, as in 'level == 2'.")
    ] = None,
    bot: Annotated[
        Path | None, Option(metavar="RUN_OR_BOT", help="Explore from this agent's play too.")
    ] = None,
    against: Annotated[
        Path | None, Option(metavar="DIR", help="Say which findings of this report are mended.")
    ] = None,
    seed: Seed = None,
    assignments: Assignments = None,
    workers: Annotated[
        int | None, Option(metavar="N", help="Processes that search. [default: the cores]")
    ] = None,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Search a game for crashes, hangs, dead ends and slow frames.

    The exit status is 1 if it finds any, or misses the goal. Ctrl-C writes the report and stops.
    """

    result = spriterl.playtest(
        game,
        out,
        minutes=minutes,
        frames=frames,
        goal=goal,
        bot=bot,
        against=against,
        seed=seed,
        settings=from_assignments(assignments or ()),
        workers=workers,
        trust=trust,
    )
    show(result, output.playtest(result, compared=against is not None), as_json)
    if not result["passed"]:
        raise Exit(1)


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
def export(
    folder: Folder,
    out: Annotated[Path, Option(metavar="FILE", help="The bot's file, such as game.bot.")],
    megabytes: Annotated[
        float, Option(metavar="N", help="A larger table of weights is rounded to about this size.")
    ] = 4,
    trust: Trust = False,
    as_json: Json = False,
) -> None:
    """Write a run's bot alone, in one small file for spriterl.load."""

    bot = spriterl.export(folder, out, megabytes=megabytes, trust=trust)
    weights = "exact" if bot["exact"] else "rounded"
    show(bot, f"Wrote {bot['out']}: {bot['bytes'] / 1e6:.2f} MB, with {weights} weights", as_json)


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

    result = survey(source, out, from_assignments(assignments or ()) | {"seed": seed}, show=True)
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
        from_assignments(assignments or ()),
        {"agent": agent, "protocol": protocol, "seed": seed},
    )
    result = bench_games(games, layers, frames, warm_up, workers, show=True)
    show(result, output.bench(result), as_json)


@app.command()
@_saying_what_was_kept()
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
    changes = from_assignments(assignments or ()) | {
        k: v for k, v in lists.items() if v is not None
    }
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
