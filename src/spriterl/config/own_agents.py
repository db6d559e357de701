"""Users' own encoders and agents: by `spriterl.register`, an entry point, or FILE.py:Class."""

import importlib
import inspect
import re
import sys
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from spriterl.config import catalogue
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose, fold
from spriterl.core.protocols import Agent, Encoder

_GROUP = "spriterl.agents"


def plugins() -> dict[str, str]:
    """The agents that installed packages offer, and where each is."""
    return {point.name: point.value for point in entry_points(group=_GROUP)}


def agent_name(typed: object, source: str | None = None) -> str:
    """The catalogue's name for an agent. `source` is where a stored run found its class."""
    text = str(typed).strip()
    if fold(text) in map(fold, catalogue.agents()):
        return choose("agent", text, catalogue.agents())
    if source:
        return register(text, *_load(source))
    if ":" in text:
        cls, source = _load(text)
        return register(cls.__name__, cls, source)
    name = choose("agent", text, [*catalogue.agents(), *(offered := plugins())])
    return register(name, *_load(offered[name]))


def register(name: str, cls: Any, source: str | None = None) -> str:
    """Add a row to the catalogue. Without `source`, a class of the main script has none."""
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,59}", name)):
        raise SpriterlError(f"an agent's name is letters, digits, '-' and '_', not {name!r:.70}")
    if fold(name) in map(fold, catalogue.built_in()):
        raise SpriterlError(f"the agent {name!r} is one of spriterl's; choose another name")
    if not (inspect.isclass(cls) and issubclass(cls, Encoder | Agent)):
        raise SpriterlError(f"{cls!r} should be a subclass of spriterl.parts.Encoder or .Agent")
    if missing := sorted(cls.__abstractmethods__):
        raise SpriterlError(f"{cls.__name__} lacks the method {missing[0]}")
    if not source and cls.__module__ != "__main__" and "<" not in cls.__qualname__:
        source = f"{cls.__module__}:{cls.__qualname__}"
    sarsa = catalogue.learners()["sarsa"]
    row = {"parts": {"agent": cls}}
    if issubclass(cls, Encoder):
        row = sarsa | {"parts": sarsa["parts"] | {"encoder": cls}}
    catalogue.REGISTERED[name] = row | {
        "summary": (cls.__doc__ or "Your own").strip().splitlines()[0],
        "source": source,
        "revision": getattr(cls, "revision", 1),
        "decisions": catalogue.built_in()["basic"]["decisions"],
        "megabytes": catalogue.built_in()["basic"]["megabytes"],
    }
    return name


def _load(source: str) -> tuple[Any, str]:
    """The class, and a source that finds it from any folder."""
    place, _, name = (text.strip() for text in source.rpartition(":"))
    file = Path(place).expanduser().resolve() if place.lower().endswith(".py") else None
    if file and not file.is_file():
        raise SpriterlError(f"there is no file {place}, in which to find the agent {name}")
    if (folder := str(file.parent if file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(file.stem if file else place)
    except Exception as error:
        raise SpriterlError(f"cannot import {place}: {type(error).__name__}: {error}") from None
    found = Path(module.__file__ or "").resolve()
    if file and found != file:
        raise SpriterlError(f"{file.name} has the name of another module, {found}; rename it")
    classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
    name = name if name in classes else choose(f"class in {place}:", name, classes or ["none"])
    beside = found.parent == Path.cwd()
    return vars(module)[name], f"{found if file or beside else place}:{name}"
