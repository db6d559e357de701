"""The run folder. `docs/run-folder.md` gives its format."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from spriterl.core.errors import SpriterlError
from spriterl.core.names import shell_command
from spriterl.run.storage.checkpoint import CHECKPOINT, REPLAY
from spriterl.run.storage.log import HEADER, EpisodeLog
from spriterl.run.storage.migrations import FORMAT, migrated_config, migrating
from spriterl.system.files import (
    PARTIAL,
    read_json,
    reading,
    replacing,
    staging,
    write_json,
    write_text,
    writing,
)
from spriterl.system.locks import holding

CONFIG = "config.json"
EPISODES = "episodes.csv"
METRICS = "metrics.csv"
_METRICS = ("loss", "td_error", "q", "epsilon")
EVALUATIONS = "evaluations"
CURVE = "curve.png"
SEES = "sees.png"
CRASHES = "crashes"
RESULT = "result.json"
TENSORBOARD = "tensorboard"
_LOCK = ".lock"
_TRAINED = (CHECKPOINT, EPISODES, METRICS, EVALUATIONS, REPLAY, CURVE, SEES, CRASHES, RESULT)
OWN_NAMES = (CONFIG, *_TRAINED, TENSORBOARD, _LOCK)


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    @property
    def resume_command(self) -> str:
        return shell_command("spriterl", "resume", str(self.path))

    @property
    def has_checkpoint(self) -> bool:
        return (self.path / CHECKPOINT).exists()

    @property
    def finished(self) -> bool:
        """Whether the run has reached its budget, and played its test episodes."""
        return (self.path / RESULT).exists()

    @contextmanager
    def created(self, config: dict[str, Any]) -> Iterator[Self]:
        """Start a run, and hold its lock. A new folder appears with its config already in it."""
        with writing(self.path):
            new = not self.path.exists()
            if new:
                with staging(self.path) as staged:
                    RunFolder(staged).write_config(config)
            elif not self.path.is_dir():
                raise SpriterlError(f"{self.path} is a file; choose another output folder")
        with self.locked():
            if not new:
                self._refuse_if_taken()
                self.write_config(config)
            yield self

    def _refuse_if_taken(self) -> None:
        if (self.path / CONFIG).exists():
            raise SpriterlError(
                f"{self.path} already holds a run; go on with `{self.resume_command}`, "
                "or choose another output folder"
            )
        for name in _TRAINED:
            if (self.path / name).exists():
                raise SpriterlError(
                    f"{self.path} already holds {name}, which a run would replace; "
                    "choose another output folder"
                )

    @contextmanager
    def locked(self, wait_seconds: float = 0) -> Iterator[Self]:
        """Keep other writers out. The system frees the lock when its process dies."""
        with holding(self.path / _LOCK, wait_seconds):
            yield self

    def clear_partial_files(self) -> None:
        """Remove what a killed writer left half written. Only for the holder of the lock."""
        for folder in (self.path, self.path / REPLAY):
            for path in folder.glob(f".*{PARTIAL}"):
                shutil.rmtree(path, ignore_errors=True)

    def write_config(self, config: dict[str, Any]) -> None:
        write_json(self.path / CONFIG, {"format": FORMAT, **config})

    def read_config(self) -> dict[str, Any]:
        """The stored config, in the present format, and without its `format`."""
        path = self.path / CONFIG
        with reading(path):
            if not path.is_file():
                raise SpriterlError(f"{self.path} is not a run folder: it has no {CONFIG}")
        config = read_json(path)
        found = config.pop("format", None)
        if not isinstance(found, int) or found < 1:
            raise SpriterlError(f"{path} is damaged, or not a run's: it has no format number")
        with migrating(path, found):
            return migrated_config(config, found)

    def write_episodes(self, log: EpisodeLog) -> None:
        with replacing(self.path / EPISODES) as partial:
            partial.write_text(HEADER + "".join(map(log.row, range(len(log)))), newline="\n")

    def append_episode(self, log: EpisodeLog) -> None:
        """Add the log's last episode."""
        path = self.path / EPISODES
        with writing(path), path.open("a", newline="\n") as file:
            file.write(log.row(len(log) - 1))

    def append_metrics(self, frames: int, metrics: dict[str, float]) -> None:
        path = self.path / METRICS
        cells = (f"{metrics[name]:.6g}" if name in metrics else "" for name in _METRICS)
        with writing(path), path.open("a", newline="\n") as file:
            if not file.tell():
                file.write(",".join(["frames", *_METRICS]) + "\n")
            file.write(",".join([str(frames), *cells]) + "\n")

    def cut_metrics(self, frames: int) -> None:
        """Drop the rows that a killed run wrote after its last checkpoint."""
        if (path := self.path / METRICS).exists():
            with reading(path):
                text = path.read_text("utf-8", "replace")
            rows = [row for row in re.finditer(r"(?m)^(\d+),.*\n", text) if int(row[1]) <= frames]
            write_text(path, text[: rows[-1].end()] if rows else "")

    def reached(self) -> dict[str, int]:
        """The episodes and frames in the last whole row of `episodes.csv`. It needs no lock."""
        try:
            with (self.path / EPISODES).open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - 256, 0))
                episodes, frames, _, _ = file.read().split(b"\n")[-2].split(b",")
            return {"episodes": int(episodes), "frames": int(frames)}
        except (OSError, ValueError, IndexError):
            return {"episodes": 0, "frames": 0}

    def mark_finished(self, result: dict[str, Any]) -> None:
        write_json(self.path / RESULT, result)

    def result(self) -> dict[str, Any]:
        """The summary is empty if there is none or if it is damaged; `resume` writes it again."""
        with suppress(SpriterlError):
            result = read_json(self.path / RESULT)
            whole = type(result.get("frames")) is int and type(result.get("dropped", [])) is list
            return result if whole else {}
        return {}

    def mark_unfinished(self) -> None:
        with writing(self.path / RESULT):
            (self.path / RESULT).unlink(missing_ok=True)

    def drop(self, what: str) -> None:
        """Free the disk of a finished run's "replay", or of its whole "checkpoint"."""
        if not self.finished:
            return
        names = [REPLAY, CHECKPOINT] if what == "checkpoint" else [REPLAY]
        with self.locked(), writing(self.path):
            if not (present := [name for name in names if (self.path / name).exists()]):
                return
            result = self.result()
            self.mark_finished(result | {"dropped": sorted({*result.get("dropped", []), *present})})
            for name in present:
                if name == REPLAY:
                    shutil.rmtree(self.path / name)
                else:
                    (self.path / name).unlink()

    def refuse_if_dropped(self, *needed: str) -> None:
        dropped = self.result().get("dropped", [])
        if self.finished and not self.has_checkpoint and not self.result():
            dropped = [CHECKPOINT]
        if missing := [name for name in needed if name in dropped]:
            raise SpriterlError(
                f"{self.path} has no {missing[0]}, which this needs: its suite was run with --drop"
            )

    def add_evaluation(self, evaluation: dict[str, Any]) -> Path:
        """Keep an evaluation in a file of its own. It needs no lock, so training can go on."""
        name = f"{evaluation['frames']:012d}-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}.json"
        path = self.path / EVALUATIONS / name
        write_text(path, json.dumps(evaluation) + "\n")
        return path

    def evaluations(self, frames: int) -> list[dict[str, Any]]:
        """The evaluations made after exactly `frames` of training, oldest first."""
        paths = (self.path / EVALUATIONS).glob(f"{frames:012d}-*.json")
        return [read_json(path) for path in sorted(paths)]

    def test(self, frames: int, episodes: int | None) -> dict[str, Any]:
        """The run's test after `frames` of training, of any length if `episodes` is None.

        It is empty if that has not been played yet.
        """
        for evaluation in self.evaluations(frames):
            if evaluation.get("kind") == "test" and episodes in (None, evaluation.get("episodes")):
                return evaluation
        return {}
