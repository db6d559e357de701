"""The entry point, which turns each kind of failure into its message and exit status."""

import io
import sys
import warnings
from contextlib import redirect_stdout

from spriterl.cli.commands import app
from spriterl.cli.flags import STDOUT
from spriterl.core.errors import GameCrash, SpriterlError, WorkerLost
from spriterl.system.forking import COMMAND_LINE
from spriterl.system.progress import showing_setup


def main() -> None:
    """Run a command. A user's mistake is one line on stderr, and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe or a file is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    STDOUT.set(sys.stdout)
    before = COMMAND_LINE.set(True)
    try:
        with (
            redirect_stdout(sys.stderr if "--json" in sys.argv else sys.stdout),
            showing_setup(True),
        ):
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
