"""Users' own encoders and agents: by `spriterl.register`, an entry point, or FILE.py:Class."""

import importlib
import inspect
import re
import sys
from contextlib import suppress
from importlib.metadata import entry_points
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Encoder
from spriterl.core.names import choose, fold
from spriterl.run.config import catalogue, trust

_GROUP = "spriterl.agents"


def plugins() -> dict[str, str]:
    """The agents that installed packages offer, and where each is."""
    return {point.name: point.value for point in entry_points(group=_GROUP)}


def agent_name(typed: object) -> str:
    """The catalogue's key for an agent that the user names."""
    text = str(typed).strip()
    if fold(text) in map(fold, catalogue.agents()):
        return choose("agent", text, catalogue.agents())
    if ":" in text:
        cls, source = _load(text)
        return _add(cls.__name__, cls, source)
    name = choose("agent", text, [*catalogue.agents(), *(offered := plugins())])
    return _add(name, *_load(offered[name]))


def stored_agent(stored: object, source: object, trusted: bool) -> str:
    """The catalogue's key for a stored run's agent. `source` is where the run found its class."""
    name = str(stored)
    if name in catalogue.built_in():
        return name
    namesakes = {key: row for key, row in catalogue.REGISTERED.items() if row["name"] == name}
    for key, row in namesakes.items():
        if source and row["source"] == source:
            return key
    registered = namesakes.get(name, {}).get("registered")
    if name in plugins() and not registered and source in (None, plugins()[name]):
        return _add(name, *_load(plugins()[name]))
    if source and not (registered and not _exists(str(source))):
        trust.require(trust.agent_code(str(source)), trusted)
        return _add(name, *_load(str(source)))
    if registered or len(namesakes) == 1:
        return name
    known = "shares its name with another" if namesakes else "is not known here"
    raise SpriterlError(f"its agent {known}; call spriterl.register({name!r}, ...)")


def register(name: str, cls: Any) -> None:
    """Give a class this name, whatever had it before. One from the main script has no source."""
    row = _row(name, cls, None)
    if cls.__module__ != "__main__" and "<" not in cls.__qualname__:
        row["source"] = f"{cls.__module__}:{cls.__qualname__}"
    catalogue.REGISTERED[name] = row | {"registered": True}


def _add(name: str, cls: Any, source: str) -> str:
    """Its key is its name or, where another class has that, its name and its module's."""
    row = _row(name, cls, source)
    module = cls.__module__
    for key in chain([name, f"{name}-{module}"], (f"{name}-{module}-{n}" for n in count(2))):
        if catalogue.REGISTERED.setdefault(key, row)["source"] == source:
            break
    return key


def _exists(source: str) -> bool:
    place = source.rpartition(":")[0].strip()
    if place.lower().endswith(".py"):
        return Path(place).is_file()
    with suppress(ImportError, ValueError):
        return find_spec(place.partition(".")[0]) is not None
    return False


def _row(name: str, cls: Any, source: str | None) -> dict[str, Any]:
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w.-]{0,59}", name)):
        raise SpriterlError(f"an agent's name is letters, digits, '-' and '_', not {name!r:.70}")
    if fold(name) in map(fold, catalogue.built_in()):
        raise SpriterlError(f"the agent {name!r} is one of spriterl's; choose another name")
    if not (inspect.isclass(cls) and issubclass(cls, Encoder | Agent)):
        raise SpriterlError(f"{cls!r} should be a subclass of spriterl.parts.Encoder or .Agent")
    if missing := sorted(cls.__abstractmethods__):
        raise SpriterlError(f"{cls.__name__} lacks the method {missing[0]}")
    sarsa = catalogue.learners()["sarsa"]
    row = {"parts": {"agent": cls}}
    if issubclass(cls, Encoder):
        row = sarsa | {"parts": sarsa["parts"] | {"encoder": cls}}
    return row | {
        "name": name,
        "summary": (cls.__doc__ or "Your own").strip().splitlines()[0],
        "source": source,
        "revision": getattr(cls, "revision", 1),
        "decisions": catalogue.built_in()["basic"]["decisions"],
        "megabytes": catalogue.built_in()["basic"]["megabytes"],
    }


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
