"""Run folders as a report reads them: finished or not, with no checkpoint loaded."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from spriterl.analysis.reports.statistics import training_scores
from spriterl.analysis.summary import typed
from spriterl.core.errors import SpriterlError
from spriterl.games.fingerprints import short_form
from spriterl.games.kinds import short_name
from spriterl.run.config import catalogue
from spriterl.run.storage.checkpoint import CHECKPOINT
from spriterl.run.storage.folder import CONFIG, EPISODES, RunFolder
from spriterl.run.storage.log import HEADER
from spriterl.system.files import PARTIAL

REVISION = "agent.revision"
_POINTS = 100  # of a run's curve that are kept
_BOOKKEEPING = ("versions", "fingerprint", "checkpoint", "log", "seed")  # these make no new method
_FIELDS = ("game.name", "agent.name", "protocol", "game.palette")
_ADAPTING = ("game.action_order", "game.view_shape")  # these follow from `start`
OPTIONAL = ("demos", "start", "origin")
"""A result has these settings only where they are set."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """One run, or one row of a user's own scores."""

    game: str
    agent: str
    protocol: str | None
    seed: int | None
    frames: int | None
    score: float
    settings: dict[str, Any]
    """These have dotted keys, and include the budget. Equal ones mean seeds of one method."""
    source: Path
    fingerprint: str = ""
    """A user's game has one, where it is known. Runs that differ in it played different games."""
    finished: bool = True
    episodes: int | None = None
    seconds: float | None = None
    curve: np.ndarray | None = None
    """(points, 3): frames, minutes, and the training score."""
    yours: bool = False
    """Whether it is a bare score, and no run of ours."""
    note: str = ""
    command: str = ""
    held_out: Mapping[str, float] = field(default_factory=dict)
    """The final agent's scores in other games or settings, by their description."""


def find_runs(roots: Sequence[Path]) -> list[Path]:
    """The run folders at or under `roots`, each once."""
    found: dict[Path, Path] = {}
    for root in roots:
        if not root.is_dir():
            raise SpriterlError(f"{root} is not a folder")
        for path in _walk(root):
            found.setdefault(path.resolve(), path)
    return sorted(found.values())


def _walk(root: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if not name.endswith(PARTIAL)]
        if {CONFIG, EPISODES, CHECKPOINT} & set(names):
            yield Path(folder)


def method_settings(config: Mapping[str, Any]) -> dict[str, Any]:
    """A result's `settings`, from its `config.json`."""
    settings: dict[str, Any] = {}
    for section, value in config.items():
        if section not in _BOOKKEEPING and (section not in OPTIONAL or value):
            inner = value if isinstance(value, dict) else {"": value}
            settings |= {f"{section}.{key}".rstrip("."): v for key, v in inner.items()}
    return {key: value for key, value in settings.items() if key not in _FIELDS + _ADAPTING}


def read_run(path: Path) -> Result:
    """Read a run. One that is damaged or has no episode yet raises SpriterlError."""
    folder = RunFolder(path)
    config = folder.read_config()
    episodes = _episodes(path / EPISODES)
    count, frames, _, seconds = episodes[-1].tolist() if len(episodes) else (0, 0, 0, None)
    try:
        result = folder.result()  # a run may end in the middle of an episode, or short of a budget
        ended = result.get("episodes") == count
        frames = result["frames"] if ended else frames
        tests = config["test"]["episodes"]
        tested = [] if tests == 0 else folder.test(int(frames), tests).get("scores", [])
        summed = catalogue.is_summed(config["protocol"])
        if summed and not ended:
            raise SpriterlError(f"{path} has not finished, so it has no sum of rewards")
        if not (count or tested or summed):
            raise SpriterlError(f"{path} has no episodes")
        reached = frames >= config["frames"] if config["frames"] else count >= config["episodes"]
        window = catalogue.window(config["protocol"])
        means = training_scores(episodes[:, 1], episodes[:, 2], window)
        curve = np.column_stack([episodes[:, 1], episodes[:, 3] / 60, means])
        kept = np.unique(np.linspace(0, count - 1, _POINTS).round().astype(int))
        scores = [result["score"]] if summed else tested or [means[-1]]
        return Result(
            game=str(config["game"]["name"]),
            agent=str(config["agent"]["name"]),
            protocol=config["protocol"],
            seed=int(config["seed"]),
            frames=int(frames),
            score=fmean(scores),
            settings=method_settings(config),
            fingerprint=short_form(config["fingerprint"]),
            source=path,
            finished=(reached or ended) and bool(tested or tests == 0),
            episodes=int(count),
            seconds=seconds,
            curve=curve[kept] if count else None,
            held_out=_held_out(folder.evaluations(int(frames))),
        )
    except SpriterlError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise SpriterlError(f"{path} is damaged: {error!r}") from None


def _held_out(evaluations: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """Of several evaluations under the same conditions, the latest counts."""
    scores = {}
    for evaluation in evaluations:
        changes = dict(evaluation.get("set", {}))
        words = [short_name(changes.pop("game.name"))] if "game.name" in changes else []
        words += [f"{key.removeprefix('game.')}={typed(changes[key])}" for key in sorted(changes)]
        if evaluation.get("differs_from_training"):
            words.append(
                f"#{evaluation['fingerprint']}"
                if words
                else f"edited, #{evaluation['fingerprint']}"
            )
        if words:
            scores[" ".join(words)] = float(evaluation["score"])
    return scores


def _episodes(path: Path) -> np.ndarray:
    """The rows, without a last one that is still being written."""
    try:
        header, _, rows = path.read_text("utf-8-sig").partition("\n")
        if header != HEADER.strip():
            raise ValueError(f"its first line is not {HEADER.strip()}")
        rows = rows[: rows.rfind("\n") + 1].strip()
        if not rows:
            return np.zeros((0, 4))
        table = np.loadtxt(io.StringIO(rows), delimiter=",", ndmin=2)
        if table.shape[1] != 4 or not np.isfinite(table).all():
            raise ValueError("a row is not four numbers")
        if not np.array_equal(table[:, 0], np.arange(1, len(table) + 1)):
            raise ValueError("its episodes are not numbered in order")
    except FileNotFoundError:
        return np.zeros((0, 4))
    except (OSError, ValueError) as error:
        raise SpriterlError(f"{path} is damaged: {error}") from None
    return table
