"""A suite as it is written, in a file and on the command line."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose, nearest
from spriterl.games.kinds import game_name
from spriterl.run.config import catalogue, overrides
from spriterl.run.config.config import BUDGET
from spriterl.run.config.own_agents import agent_name

MAX_RUNS = 100_000
_BUILT_IN = Path(__file__).parent / "builtin"
_LISTS = ("games", "agents", "seeds")
_KEYS = (*_LISTS, *BUDGET, "protocol", "preset", "summary", "settings", "sweep")


@dataclass(frozen=True)
class Suite:
    games: list[str]
    agents: list[str]
    seeds: list[Any]
    fixed: dict[str, Any]
    """The protocol, the budget and the fixed settings, by dotted key."""
    sweeps: list[list[dict[str, Any]]]
    """Each sweep is a list of choices, and a choice is some settings."""
    own: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By game: settings of its own."""
    install: dict[str, str] = field(default_factory=dict)
    """By game: the command that installs it. Such a game is left out where it cannot be made."""


def built_in() -> dict[str, str]:
    """The names of the built-in suites, and their summaries."""
    paths = sorted(_BUILT_IN.glob("*.toml"))
    return {path.stem: overrides.from_file(path)["summary"] for path in paths}


def read_suite(source: str, changes: Mapping[str, Any]) -> Suite:
    """A built-in suite or a file. `changes` come from the command line, and replace its keys."""
    if not (source.lower().endswith(".toml") or Path(source).is_file()):
        source = str(_BUILT_IN / f"{choose('suite', source, built_in())}.toml")
    values = overrides.from_file(source)
    values = {key.removeprefix("settings."): value for key, value in values.items()}
    own, install = _game_tables(values)
    for key, value in changes.items():
        replaced = (*BUDGET, key) if key in BUDGET else (f"sweep.{key}", key)
        values = {k: v for k, v in values.items() if k not in replaced or k in changes}
        values[key] = value
    values.pop("summary", None)
    for key in values:
        if "." not in key and (key not in _KEYS or key in ("settings", "sweep")):
            raise SpriterlError(f"unknown key {key!r} in the suite; did you mean {_offer(key)}?")
        if key in ("game.name", "agent.name", "sweep.game", "sweep.agent", "sweep.seed"):
            raise SpriterlError(f"{key}: list these under games, agents and seeds instead")
    games = _items("games", values.pop("games", None))
    agents = _items("agents", values.pop("agents", catalogue.DEFAULT_AGENT))
    seeds = _seeds(_items("seeds", values.pop("seeds", 0)))
    swept = [key for key in values if key.startswith("sweep.") or isinstance(values[key], list)]
    sweeps = [_sweep(key, values.pop(key)) for key in swept]
    if twice := values.keys() & {key for sweep in sweeps for choice in sweep for key in choice}:
        raise SpriterlError(f"{min(twice)} is both fixed and swept")
    _limit(math.prod(map(len, (games, agents, seeds, *sweeps))))
    try:
        games = list(dict.fromkeys(map(game_name, games)))
    except SpriterlError as error:
        raise SpriterlError(f"games: {error}") from None
    try:
        agents = list(dict.fromkeys(map(agent_name, agents)))
    except SpriterlError as error:
        raise SpriterlError(f"agents: {error}") from None
    return Suite(games, agents, seeds, values, sweeps, own, install)


def _game_tables(values: dict[str, Any]) -> tuple[dict[str, dict[str, Any]], dict[str, str]]:
    """Takes the tables among `games` apart, and leaves their names there."""
    own, install, names = {}, dict[str, str](), []
    if not isinstance(values.get("games"), list):
        return {}, {}
    for item in values["games"]:
        if not isinstance(item, dict):
            names.append(item)
            continue
        table = overrides.dotted(item)
        group = [*map(game_name, _items("a table in games, under name", table.pop("name", None)))]
        if command := table.pop("install", None):
            install |= dict.fromkeys(group, str(command))
        for game in group:
            own[game] = {f"game.{key.removeprefix('game.')}": table[key] for key in table}
        names += group
    values["games"] = names
    return own, install


def _offer(key: str) -> str:
    return f"a table, [{key}]" if key in _KEYS else repr(nearest(key, _KEYS))


def _items(key: str, value: Any) -> list[Any]:
    """A list, or one value, or text with commas between its values."""
    if isinstance(value, str):
        value = [item.strip() for item in value.split(",") if item.strip()]
    if value is None or value == []:
        raise SpriterlError(f"{key}: the suite should list at least one")
    return value if isinstance(value, list) else [value]


def _seeds(items: Sequence[Any]) -> list[int]:
    """Each item is a seed, or a range such as "0-29"."""
    ranges = []
    for item in items:
        if not (match := re.fullmatch(r"(\d{1,18})(?: *- *(\d{1,18}))?", str(item))):
            raise SpriterlError(f'seeds: {item!r} is neither a seed nor a range such as "0-29"')
        ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1))
        if not ranges[-1]:
            raise SpriterlError(f"seeds: the range {item!r} runs backward")
    _limit(sum(map(len, ranges)))
    return list(dict.fromkeys(seed for seeds in ranges for seed in seeds))


def _sweep(key: str, values: Any) -> list[dict[str, Any]]:
    """The values of one setting or, under a name of the user's own, tables of settings."""
    if not isinstance(values, list) or not values:
        raise SpriterlError(f"{key}: a sweep should be a list of at least one value")
    name = key.removeprefix("sweep.")
    return [overrides.dotted(v) if isinstance(v, dict) else {name: v} for v in values]


def _limit(runs: int) -> None:
    if runs > MAX_RUNS:
        raise SpriterlError(f"the suite has {runs:,} runs, and the limit is {MAX_RUNS:,}")
