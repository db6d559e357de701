"""Running the command line as a user does, but in this process, where it starts at once."""

import contextlib
import io
import json
import sys
from typing import NamedTuple
from unittest import mock

from spriterl.cli.main import main
from spriterl.run.storage import checkpoint

SHORT = {"game.max_frames": 300, "encoder.fit_frames": 300}
SHORT_FLAGS = [flag for key, value in SHORT.items() for flag in ("--set", f"{key}={value}")]


class Result(NamedTuple):
    status: int
    out: str
    err: str


def command(*words):
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["spriterl", *map(str, words)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return Result(stop.code or 0, out.getvalue(), err.getvalue())


def document(*words):
    result = command(*words, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def refusal(*words):
    """The message of a command that must fail as a user's mistake."""
    result = command(*words)
    assert (result.status, result.out) == (2, "")
    last = result.err.splitlines()[-1]
    assert last.startswith("error: ")
    return last


def episodes(folder):
    """The rows of episodes.csv, without their seconds."""
    return [line.rsplit(",", 1)[0] for line in (folder / "episodes.csv").read_text().splitlines()]


def outcome(folder):
    """The episodes of a run and all that it has learned."""
    state = checkpoint.load(folder, replay=True)
    del state["log/seconds"], state["log/total_seconds"]
    return episodes(folder), state


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
