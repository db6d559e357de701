"""The command that makes a bot to ship."""

from pathlib import Path
from typing import Annotated

from typer import Option

from spriterl.cli.flags import Folder, Json, Trust, show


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
    from spriterl import api as _api

    bot = _api.export(folder, out, megabytes=megabytes, trust=trust)
    weights = "exact" if bot["exact"] else "rounded"
    show(bot, f"Wrote {bot['out']}: {bot['bytes'] / 1e6:.2f} MB, with {weights} weights", as_json)


COMMANDS = (export,)
