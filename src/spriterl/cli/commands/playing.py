"""The commands that play a trained agent or a kept episode."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import spriterl
from spriterl.cli import output
from spriterl.cli.flags import (
    Assignments,
    Boxes,
    Folder,
    Game,
    GameAssignments,
    Json,
    OtherGame,
    PlaySeed,
    Protocol,
    Seed,
    Stored,
    Trust,
    WindowEpisodes,
    Workers,
    app,
    saying_what_was_kept,
    show,
)
from spriterl.run.config.overrides import from_assignments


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

    settings = from_assignments(assignments)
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

    settings = from_assignments(assignments)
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

    settings = from_assignments(assignments)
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
@saying_what_was_kept()
def record(
    game: Game,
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

    settings = from_assignments(assignments)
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

    settings = from_assignments(assignments)
    result, crash = replay.replay(file, out, seconds, settings, None, trust, show=True)
    if crash:
        print(result["crash"], file=sys.stderr)
    show(result, output.replay(result), as_json)
    if crash:
        raise Exit(1)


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
