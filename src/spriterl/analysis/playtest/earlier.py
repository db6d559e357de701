"""An earlier report, for `--against`. Only its actions are taken, so it can name no code to run."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from spriterl.analysis.playtest.suspects import Kind
from spriterl.core.errors import SpriterlError
from spriterl.run.search.ways import Way, actions_of
from spriterl.run.storage import episodes
from spriterl.run.tape import Tape
from spriterl.system.files import read_json

DOCUMENT, EPISODES = "playtest.json", "episodes"
_CONTROLS = ("start", "repeat", "frame_end")


class _Kept(BaseModel):
    episode: str | None
    seed: int = Field(0, ge=0)
    setup: str = ""


class _KeptFinding(_Kept):
    kind: Kind
    summary: str
    identity: str


class _Document(BaseModel):
    findings: list[_KeptFinding]
    goal: _Kept | None


class EarlierEpisode(NamedTuple):
    setup: str
    seed: int
    actions: list[str]
    """These are by name, since their numbers may have changed."""
    settings: dict[str, Any]

    def way(self, setup: str, names: Sequence[str]) -> Way:
        """An action that the game has lost becomes its first."""
        numbers = {name: number for number, name in enumerate(names)}
        return Way(setup, self.seed, actions_of(numbers.get(name, 0) for name in self.actions))

    def other_controls(self, settings: Any) -> list[str]:
        """List the settings by which the same actions may now lead elsewhere."""
        now = settings.model_dump(mode="json")
        return [f"game.{key}" for key in _CONTROLS if self.settings.get(key) != now.get(key)]


class EarlierFinding(NamedTuple):
    kind: Kind
    summary: str
    identity: str
    episode: EarlierEpisode


class Earlier(NamedTuple):
    findings: Sequence[EarlierFinding] = ()
    goal: EarlierEpisode | None = None

    @property
    def episodes(self) -> list[EarlierEpisode]:
        return [finding.episode for finding in self.findings] + ([self.goal] if self.goal else [])


def read_earlier(path: str | os.PathLike[str]) -> Earlier:
    """`path` is a report's folder, or a file in it. The folder may have been moved."""
    folder = Path(path).expanduser()
    folder = folder.parent if folder.is_file() else folder
    if not (folder / DOCUMENT).is_file():
        raise SpriterlError(f"{folder} is not a report of playtest: it has no {DOCUMENT}")
    try:
        document = _Document.model_validate(read_json(folder / DOCUMENT))
    except ValidationError as error:
        cause = error.errors()[0]
        raise SpriterlError(f"{folder / DOCUMENT} is damaged: {cause['msg']}") from None
    findings = [
        EarlierFinding(one.kind, one.summary, one.identity, _episode(folder, one))
        for one in document.findings
    ]
    goal = document.goal
    return Earlier(findings, _episode(folder, goal) if goal and goal.episode else None)


def _episode(folder: Path, kept: _Kept) -> EarlierEpisode:
    path = folder / EPISODES / PureWindowsPath(kept.episode or "").name  # reads either slash
    state, label = episodes.read(path)
    try:
        names = [label.action_names[action] for action in Tape.of(state).actions]
    except (KeyError, IndexError, TypeError):
        raise SpriterlError(f"{path} is damaged: its actions are not its game's") from None
    return EarlierEpisode(kept.setup, kept.seed, names, label.game)
