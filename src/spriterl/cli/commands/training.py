"""The commands that set a game up, train on it, and search it for faults."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import spriterl
from spriterl.cli import output
from spriterl.cli.flags import (
    Agent,
    Assignments,
    ConfigFile,
    Episodes,
    Folder,
    Frames,
    Game,
    Json,
    Minutes,
    Protocol,
    Seed,
    Trust,
    Workers,
    app,
    saying_what_was_kept,
    show,
)
from spriterl.run.config.overrides import from_assignments


@app.command()
def check(
    game: Game,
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

    settings = from_assignments(assignments)
    result = spriterl.check(
        game, out, protocol=protocol, seed=seed, config=config, settings=settings
    )
    flags = {"--protocol": protocol, "--seed": seed, "--config": config}
    words = [word for pair in flags.items() if pair[1] is not None for word in pair]
    words += [word for assignment in assignments or () for word in ("--set", assignment)]
    show(result, output.check(result, [game, *words]), as_json)


@app.command()
@saying_what_was_kept()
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

    settings = from_assignments(assignments)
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
@saying_what_was_kept()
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


@app.command()
@saying_what_was_kept()
def playtest(
    game: Game,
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
        settings=from_assignments(assignments),
        workers=workers,
        trust=trust,
    )
    show(result, output.playtest(result, compared=against is not None), as_json)
    if not result["passed"]:
        raise Exit(1)
