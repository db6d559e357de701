"""The agents and protocols on offer. A part's code is imported only when it is used."""

import pkgutil
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.games.kinds import kind_of
from spriterl.run.config.overrides import dotted

DEFAULT_AGENT = "sprite"
DEFAULT_PROTOCOL = "ale2018"

_TRUE_OBJECTS = "agents.sprite.true_objects:TrueObjects"
_EXTRAS = {"torch": "deep", "ray": "cluster", "tensorboard": "tensorboard", "av": "video"}


REGISTERED: dict[str, dict[str, Any]] = {}
"""The rows of users' agents. Their parts are classes."""


@cache
def built_in() -> dict[str, dict[str, Any]]:
    return _read("agents.toml")


def agents() -> dict[str, dict[str, Any]]:
    return built_in() | REGISTERED


@cache
def protocols() -> dict[str, dict[str, Any]]:
    return _read("protocols.toml")


def protocols_of(game: str) -> list[str]:
    """The protocols that a game can be played under."""
    kind = kind_of(game)
    prefixes = {name: row.get("prefix") for name, row in protocols().items()}
    own = None if kind.has_protocols else kind.prefix
    return [name for name, prefix in prefixes.items() if prefix == own]


def departures(protocol: str | None, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are not the protocol's. Any further argument or score of a game is one."""
    if not protocol:
        return {}
    fixed = dotted(protocols()[protocol])
    arguments = {key: None for key in settings if key.startswith(("game.args.", "game.score"))}
    keys = [key for key in fixed | arguments if "." in key and key in settings]
    return {key: settings[key] for key in keys if settings[key] != fixed.get(key)}


def is_summed(protocol: str | None) -> bool:
    """Whether a run's score is the sum of its rewards, and no mean over episodes."""
    return bool(protocols().get(protocol or "", {}).get("summed"))


def window(protocol: str | None) -> int | None:
    """The most frames whose episodes make a training score. None where that is the last 100."""
    return protocols().get(protocol or "", {}).get("window")


@cache
def learners() -> dict[str, dict[str, Any]]:
    return _read("learners.toml")


def all_encoders() -> dict[str, str]:
    """Each encoder has the name of its agent."""
    named = {n: row["parts"]["encoder"] for n, row in agents().items() if "encoder" in row["parts"]}
    return named | {"true-objects": _TRUE_OBJECTS}


def encoders() -> dict[str, str]:
    """The encoders of the linear agents, which work alone too."""
    return {
        name: row["parts"]["encoder"]
        for name, row in built_in().items()
        if row["parts"].get("learner") == "agents.linear.sarsa:Sarsa"
    }


def row(
    agent: str, revision: object = None, encoder: str | None = None, learner: str | None = None
) -> dict[str, Any]:
    """The agent's row, with another encoder or learner. `revision` is a stored run's label."""
    own: dict[str, Any] = {"revision": 1} | agents()[agent]
    if revision is not None:
        if str(revision).strip() not in map(str, range(1, own["revision"] + 1)):
            raise SpriterlError(
                f"agent.revision = {revision!r}: the newest of this {agent} is {own['revision']}; "
                "a later one needs an upgrade"
            )
        own["revision"] = int(str(revision))
    if not (encoder or learner):
        return own
    paths = dict(own["parts"])
    if "encoder" not in paths:
        raise SpriterlError(f"the agent {agent!r} has no encoder or learner to replace")
    if encoder:
        paths["encoder"] = all_encoders()[encoder]
        own["settings"] = {k: v for k, v in own.get("settings", {}).items() if k != "encoder"}
    if learner:
        brought, mine = learners()[learner], own.get("settings", {})
        same = {
            s: mine[s] for s in mine if s in paths and paths[s] == (paths | brought["parts"])[s]
        }
        own = own | brought | {"settings": dotted(same) | dotted(brought["settings"])}
        paths |= own["parts"]
    joined = {key: value for key, value in own.items() if key != "presets"} | {"parts": paths}
    _check_join(parts(agent, joined), agent, encoder or agent, learner or agent)
    return joined


def _check_join(classes: dict[str, Any], agent: str, encoder: str, learner: str) -> None:
    form, takes = classes["encoder"].form, classes["agent"].takes
    if classes["encoder"].view == "objects" and agent != "opt":
        raise SpriterlError(f"the encoder {encoder!r} looks inside the game, as only opt may")
    if form not in classes["learner"].reads or not issubclass(classes["encoder"], takes):
        cause = (
            f"reads no {form} features" if form not in classes["learner"].reads else "needs its own"
        )
        raise SpriterlError(
            f"the encoder {encoder!r} and the learner {learner!r} do not fit: that learner "
            f"{cause}; learner.name=network takes any"
        )


def parts(agent: str, row: dict[str, Any]) -> dict[str, Any]:
    """The classes of an agent's row, by the config section that each reads."""
    with needing_extras(f"the agent {agent!r}"):
        return {section: resolve(path) for section, path in row["parts"].items()}


def is_deep(agent: str) -> bool:
    return agents()[agent]["parts"].get("learner") == "agents.deep.deep_q:DeepQ"


@contextmanager
def needing_extras(what: str) -> Iterator[None]:
    """Turn the failed import of an optional library into an error that says what to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if (extra := _EXTRAS.get(library)) is None:
            raise
        raise SpriterlError(
            f"{what} needs {library}; install spriterl's {extra!r} extra: "
            f'pip install ".[{extra}]" in its clone'
        ) from None


def resolve(path: str | type) -> Any:
    """What a "module:name" of the catalogue stands for."""
    return pkgutil.resolve_name(f"spriterl.{path}") if isinstance(path, str) else path


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
