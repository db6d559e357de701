"""The bot alone, in one small file: what `spriterl export` writes."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.state import nest, pack
from spriterl.core.validation import checked_argument
from spriterl.rl import compact
from spriterl.run.config.config import Config
from spriterl.run.evaluate import described
from spriterl.run.storage import bot_file, migrations
from spriterl.run.storage.folder import OWN_NAMES, RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.stored_run import StoredRun


def export(run: StoredRun, out: str | os.PathLike[str], megabytes: object) -> dict[str, Any]:
    """Write the agent of the run's last checkpoint. It needs no lock, so training can go on."""
    size = 1e6 * checked_argument("megabytes", megabytes, Annotated[float, Field(ge=0.01, le=1e5)])
    config, path = run.config(), Path(out).expanduser()
    _check_place(path, run.folder)
    agent, log = run.trained_agent(config, port := run.port(config))
    state = agent.exported(int(size))
    label = {"format": migrations.FORMAT, "config": _shippable(config), "port": port.model_dump()}
    totals = EpisodeLog(total_frames=log.total_frames)
    arrays = nest(agent=state, log=totals.state()) | {"label": pack(label)}
    bot_file.write(path, arrays, compact.expanded_bytes(arrays))
    return described(config) | {
        "frames": log.total_frames,
        "repeat": port.repeat,
        "exact": compact.is_exact(state),
        "bytes": path.stat().st_size,
        "out": str(path),
    }


def _check_place(path: Path, folder: RunFolder) -> None:
    place, run = Path(os.path.realpath(path)), folder.path.resolve()
    if run in place.parents and (name := place.relative_to(run).parts[0].lower()) in OWN_NAMES:
        raise SpriterlError(f"{path} would take the place of the run's {name}; choose another name")
    if os.path.isdir(path):  # noqa: PTH112, which never raises
        raise SpriterlError(f"{path} is a folder; name a file, such as {path / 'game.bot'}")
    if not bot_file.may_replace(path):
        raise SpriterlError(f"{path} exists and is not a bot; choose another name, or remove it")


def _shippable(config: Config) -> dict[str, Any]:
    """The run's config, without the paths and the device of the machine that trained it."""
    document: dict[str, Any] = config.document() | {
        "demos": None,
        "start": None,
        "fingerprint": None,
    }
    document["agent"].pop("source", None)
    document["game"] |= config.kind.portable(config.game)
    if "device" in document.get("learner", {}):
        document["learner"]["device"] = "cpu"
    return document
