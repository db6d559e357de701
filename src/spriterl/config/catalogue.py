"""The agents and protocols on offer. A part's code is imported only when it is used."""

import pkgutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any

from spriterl.core.errors import SpriterlError

DEFAULT_AGENT = "sprite"
DEFAULT_PROTOCOL = "ale2018"

_TRUE_OBJECTS = "sprite.features.encoder:TrueObjects"
_EXTRAS = {"torch": "deep", "ray": "cluster", "tensorboard": "tensorboard", "av": "video"}


@cache
def agents() -> dict[str, dict[str, Any]]:
    return _read("agents.toml")


@cache
def protocols() -> dict[str, dict[str, Any]]:
    return _read("protocols.toml")


@cache
def learners() -> dict[str, dict[str, Any]]:
    return _read("learners.toml")


def all_encoders() -> dict[str, str]:
    """Each is named for its agent."""
    named = {n: row["parts"]["encoder"] for n, row in agents().items() if "encoder" in row["parts"]}
    return named | {"true-objects": _TRUE_OBJECTS}


def encoders() -> dict[str, str]:
    """The encoders of the linear agents, which work alone too."""
    return {
        name: row["parts"]["encoder"]
        for name, row in agents().items()
        if row["parts"].get("learner") == "rl.sarsa:Sarsa"
    }


@cache
def row(agent: str, encoder: str | None = None, learner: str | None = None) -> dict[str, Any]:
    """The agent's row, with another encoder or learner joined in."""
    own = agents()[agent]
    if not (encoder or learner):
        return own
    paths = dict(own["parts"])
    if "encoder" not in paths:
        raise SpriterlError(f"the agent {agent!r} has no encoder or learner to replace")
    if encoder:
        paths["encoder"] = all_encoders()[encoder]
    if learner:
        own = own | learners()[learner]
        paths |= own["parts"]
    if paths["encoder"] in (_TRUE_OBJECTS, all_encoders()["opt"]) and agent != "opt":
        raise SpriterlError(f"the encoder {encoder!r} looks inside the game, as only opt may")
    sparse = paths["encoder"] in (*encoders().values(), all_encoders()["sprite"], _TRUE_OBJECTS)
    if paths["learner"] != learners()["network"]["parts"]["learner"] and (
        not sparse or (is_deep(agent) and not learner)
    ):
        raise SpriterlError("that encoder and learner do not fit; learner.name=network takes any")
    return {key: value for key, value in own.items() if key != "presets"} | {"parts": paths}


def parts(agent: str, encoder: str | None = None, learner: str | None = None) -> dict[str, Any]:
    """The agent's classes, by the config section that each reads."""
    paths = row(agent, encoder, learner)["parts"]
    with needing_extras(f"the agent {agent!r}"):
        return {section: resolve(path) for section, path in paths.items()}


def is_deep(agent: str) -> bool:
    return agents()[agent]["parts"].get("learner") == "deep.deep_q:DeepQ"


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


def resolve(path: str) -> Any:
    """What a "module:name" of the catalogue stands for."""
    return pkgutil.resolve_name(f"spriterl.{path}")


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))
