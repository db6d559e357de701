"""A suite's folder: its runs, their logs, and `suite.json`, which says what belongs there."""

import os
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.system.files import read_json, write_json, writing
from spriterl.system.locks import holding

MANIFEST = "suite.json"
_SILENCE = 60  # seconds; a run that is going writes a line to its log every ten


class SuiteFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def run(self, name: str) -> RunFolder:
        return RunFolder(self.path / name)

    def log(self, name: str) -> Path:
        return self.path / "logs" / f"{name}.log"

    def failure(self, name: str) -> Path:
        """The file that holds the cause, while the run's last try has failed."""
        return self.path / "logs" / f"{name}.failed"

    def check(self, fixed: Mapping[str, Any]) -> dict[str, Any]:
        """Refuse to mix a changed suite with what is here. Returns the runs registered so far."""
        if (self.path / CONFIG).exists():
            raise SpriterlError(f"{self.path} holds a single run; choose another output folder")
        if not (self.path / MANIFEST).exists():
            return {}
        manifest = self._manifest()
        # A folder of format 2 may have `game.NAME` for what is now `game.args.NAME`.
        renamed = {key.replace("game.args.", "game."): key for key in fixed}
        old = {k if k in fixed else renamed.get(k, k): v for k, v in manifest["fixed"].items()}
        self.refuse_changes(self.path, old, fixed)
        return manifest["runs"]

    def refuse_changes(self, where: Path, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
        for key in sorted({*old, *new}):
            if old.get(key) != new.get(key):
                was, now = (f"{v[key]!r:.60}" if key in v else "not set" for v in (old, new))
                raise SpriterlError(
                    f"{where} was made with other settings: {key} was {was}, and is now {now}; "
                    "change it back, or choose another output folder"
                )

    def register(self, fixed: Mapping[str, Any], budgets: Mapping[str, Sequence[Any]]) -> None:
        """Add runs, each with its (unit, budget). Several shards may do this at once."""
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            with holding(self.path / ".suite.lock", wait_seconds=3600):
                runs = self.check(fixed) | dict(budgets)
                write_json(self.path / MANIFEST, {"fixed": fixed, "runs": runs})

    def status(self) -> list[dict[str, Any]]:
        """Each registered run's state, and the share of its budget that is done."""
        if not (self.path / MANIFEST).exists():
            raise SpriterlError(f"{self.path} is not a suite's folder: it has no {MANIFEST}")
        return [self._status(name, *budget) for name, budget in self._manifest()["runs"].items()]

    def _status(self, name: str, unit: str, budget: int) -> dict[str, Any]:
        if self.run(name).finished:
            return {"name": name, "state": "finished", "done": 1.0}
        log, done = self.log(name), min(self.run(name).reached()[unit] / budget, 1.0)
        if self.failure(name).exists():
            cause = self.failure(name).read_text("utf-8")
            return {"name": name, "state": "failed", "done": done, "cause": cause, "log": str(log)}
        going = log.exists() and time.time() - log.stat().st_mtime < _SILENCE
        if going and not log.read_bytes().endswith(STOPPED.encode()):
            return {"name": name, "state": "running", "done": done}
        return {"name": name, "state": "waiting", "done": done}

    def _manifest(self) -> dict[str, Any]:
        manifest = read_json(self.path / MANIFEST)
        if not all(isinstance(manifest.get(key), dict) for key in ("fixed", "runs")):
            raise SpriterlError(f"{self.path / MANIFEST} is damaged, or not a suite's")
        return manifest


STOPPED = "stopped; a rerun of the suite goes on from here\n"
"""The last line in the log of a run that was stopped."""
