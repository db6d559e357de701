"""The application, and the flags and the output that several commands share."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer
from typer import Argument, Exit, Option

from spriterl.system.stopping import Stopped

app = typer.Typer(
    help="Learn a video game from its picture, in minutes on a laptop CPU.",
    epilog="Try: spriterl train asterix",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Game = Annotated[str, Argument(metavar="GAME", help="As for `spriterl train`.")]
Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Stored = Annotated[Path, Argument(metavar="RUN_OR_BOT", help="A run folder, or an exported bot.")]
OtherGame = Annotated[
    str | None, Option("--game", metavar="GAME", help="Play this game. [default: training's]")
]
GameAssignments = Annotated[
    list[str] | None,
    Option("--set", metavar="game.KEY=VALUE", help="Change a setting of the game. Repeatable."),
]
Agent = Annotated[
    str | None,
    Option(metavar="NAME", help="See `spriterl list agents`, or FILE.py:Class. [default: sprite]"),
]
Protocol = Annotated[
    str | None, Option(metavar="NAME", help="See `spriterl list protocols`. [default: ale2018]")
]
Frames = Annotated[
    str | None, Option(metavar="N", help="The total budget in frames: 200000, 2e5, 200k, 10M.")
]
Episodes = Annotated[str | None, Option(metavar="N", help="The total budget in episodes.")]
Minutes = Annotated[
    str | None, Option(metavar="N", help="A budget on the clock, for the whole command: 5, 0.5.")
]
Seed = Annotated[int | None, Option(metavar="N", help="One seed gives one run. [default: 0]")]
PlaySeed = Annotated[int | None, Option(metavar="N", help="Seeds the play. [default: the run's]")]
ConfigFile = Annotated[Path | None, Option(metavar="FILE.toml", help="A file of settings.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="One setting, as in learner.alpha=0.1. Repeatable."),
]
Workers = Annotated[
    int | None,
    Option(
        metavar="N", help="Processes that play. It changes only the speed. [default: the cores]"
    ),
]
Boxes = Annotated[bool, Option("--boxes", help="Draw sprite's objects, by kind, and its player.")]
WindowEpisodes = Annotated[
    str | None, Option(metavar="N", help="End after so many. [default: when the window closes]")
]
Trust = Annotated[
    bool, Option("--trust", help="Run the code that it names, though you never named it yourself.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON document, and nothing else.")]

STDOUT: ContextVar[TextIO] = ContextVar("stdout")
"""The real one. Under --json, whatever a game prints goes to stderr."""


def show(document: Any, text: str, as_json: bool) -> None:
    print(json.dumps(document, indent=2) if as_json else text, file=STDOUT.get())


@contextmanager
def saying_what_was_kept() -> Iterator[None]:
    """Typer would turn the interrupt into a bare exit status."""
    try:
        yield
    except Stopped as stop:
        print(f"\n{stop}", file=sys.stderr)
        raise Exit(128 + stop.signal_number) from None
