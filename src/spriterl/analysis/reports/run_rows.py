"""Runs as rows of `runs.csv`, which a report reads as it does their folders.

A row has only the settings that are not the defaults of its game, agent and protocol. The
defaults of an agent's older revision are not known here, so such a row is read as it stands.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spriterl.analysis.reports.grouping import budget
from spriterl.analysis.reports.runs import OPTIONAL, REVISION, Result, method_settings
from spriterl.analysis.reports.spreadsheets import Sheet, as_csv
from spriterl.analysis.summary import typed
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose, fold, natural, nearest, shell_command
from spriterl.core.settings import Count, PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.games import kinds as games
from spriterl.run.config import catalogue
from spriterl.run.config.config import BUDGET, new_config
from spriterl.run.storage.migrations.format_3 import migrate_arguments

_COLUMNS = (
    *("game", "agent", "revision", "protocol", "budget", "settings", "seed", "score"),
    *("frames", "episodes", "minutes", "finished", "note", "command", "curve", "fingerprint"),
)
_POINTS = 25  # of a curve
_OWN_COLUMNS = (*BUDGET, REVISION)
_SHAPING = ("preset", "encoder.name", "learner.name")  # these change other defaults
_LAST = ("game.name", "agent.name", "protocol", "seed")
_SOURCE = "agent.source"  # FILE.py:Class, by which a command names a user's agent

_NO_SETS = (_SOURCE, "start", "origin")  # these are given by flags, or follow from those


class _Cells(Settings):
    revision: PositiveCount = 1
    budget: PositiveCount
    seed: Count | None = None
    frames: Count | None = None
    episodes: Count | None = None
    finished: bool = True


class _Defaults(NamedTuple):
    settings: dict[str, Any]
    whole: bool
    """Whether they include the agent's. Those of a user's agent or an old revision do not."""


def is_outdated(agent: str, settings: Mapping[str, Any]) -> bool:
    """Whether these are the settings of a revision of our agent that cannot be trained now."""
    return agent in catalogue.built_in() and settings[REVISION] != catalogue.row(agent)["revision"]


def has_runs(sheet: Sheet) -> bool:
    return {"budget", "settings"} <= set(sheet.keys)


def changed(run: Result) -> dict[str, Any]:
    """Return the settings that the run's command has to give."""
    usual = _defaults(run.game, run.agent, run.protocol, run.settings).settings
    return {
        key: value
        for key, value in sorted(run.settings.items())
        if key not in _OWN_COLUMNS and value != (None if key in _SHAPING else usual.get(key))
    }


def _defaults(
    game: str, agent: str, protocol: str | None, settings: Mapping[str, Any]
) -> _Defaults:
    # A file of rows must never make us import a user's code.
    known = agent in catalogue.built_in() and not is_outdated(agent, settings)
    given = {key: settings[key] for key in (*BUDGET, *_SHAPING) if settings.get(key) is not None}
    return _cached_defaults(game, agent if known else None, protocol, json.dumps(given))


@cache
def _cached_defaults(game: str, agent: str | None, protocol: str | None, given: str) -> _Defaults:
    layer = json.loads(given) | {"game": game, "protocol": protocol}
    if agent:
        with suppress(SpriterlError):  # its extra is not installed
            return _Defaults(method_settings(new_config(layer, {"agent": agent}).document()), True)
    layer = {key: value for key, value in layer.items() if key not in _SHAPING}
    return _Defaults(method_settings(new_config(layer, {"agent": "random"}).document()), False)


def rows_csv(runs: Sequence[Result]) -> str:
    rows = [_row(run) for run in runs]
    rows.sort(key=lambda row: [natural(str(cell)) for cell in row[:7]])
    return as_csv([_COLUMNS, *rows])


def _row(run: Result) -> list[Any]:
    settings, revision, curve = changed(run), run.settings[REVISION], None
    prefix = games.kind_of(run.game).prefix
    game = run.game.replace(f"{prefix}{Path.cwd() / '_'}"[:-1], prefix)
    flags = {"agent": settings.get(_SOURCE, run.agent), "protocol": run.protocol, "seed": run.seed}
    flags |= {unit: run.settings.get(unit) for unit in BUDGET}
    flags["from"] = settings.get("start")
    words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    if is_outdated(run.agent, run.settings):  # or the command would train another agent
        words.append(f"--set={REVISION}={revision}")
    words += [
        f"--set={key}={typed(value)}" for key, value in settings.items() if key not in _NO_SETS
    ]
    command = run.command or shell_command("spriterl", "train", game, *words)
    if run.curve is not None:
        kept = np.unique(np.linspace(0, len(run.curve) - 1, _POINTS).round().astype(int))
        curve = _word([[int(f), rounded(m), rounded(s)] for f, m, s in run.curve[kept].tolist()])
    return [
        *(game, run.agent, revision, run.protocol, budget(run)),
        " ".join(f"{key}={_word(value)}" for key, value in settings.items()),
        *(run.seed, rounded(run.score), run.frames, run.episodes),
        None if run.seconds is None else round(run.seconds / 60, 2),
        "yes" if run.finished else "no",
        run.note,
        None if "\n" in command else command,  # as with a map's own text
        curve,
        run.fingerprint,
    ]


def rounded(number: float) -> float:
    number = round(number, 2) if abs(number) >= 1 else float(f"{number:.4g}")
    return int(number) if number == int(number) else number


def _word(value: Any) -> str:
    """Write JSON without a space, or plain text where that cannot be misread."""
    if isinstance(value, str) and re.fullmatch(r"[\w./:+-]+", value) and _value(value) == value:
        return value
    return json.dumps(value, separators=(",", ":")).replace(" ", r"\u0020")


def _value(word: str) -> Any:
    try:
        return json.loads(word.lower() if word.lower() in ("true", "false") else word)
    except (ValueError, RecursionError):
        return word


def read_rows(sheet: Sheet) -> list[Result]:
    sheet.need("agent", "score")
    game_name, agents = cache(games.game_name), {fold(name): name for name in catalogue.built_in()}

    def parse(row: dict[str, str]) -> Iterator[Result]:
        row = dict.fromkeys(_COLUMNS, "") | row
        game, agent = game_name(row["game"]), agents.get(fold(row["agent"]), row["agent"])
        if not agent:
            raise SpriterlError("it names no agent")
        protocol = None
        own = catalogue.protocols_of(game)
        if games.kind_of(game).has_protocols or (own and row["protocol"]):
            protocol = choose("protocol", row["protocol"], own)
        count, _, unit = row["budget"].lower().rpartition(" ")
        if (unit := unit.removesuffix("s") + "s") not in BUDGET:
            raise SpriterlError(f"the budget {row['budget']!r} should be like '2M frames'")
        counts = {key: row[key] for key in _Cells.model_fields if row[key]} | {"budget": count}
        for key in counts.keys() & set(BUDGET):  # a spreadsheet may have grouped their digits
            counts[key] = re.sub(r"(?<=\d)[. '’](?=\d{3}\b)", "", counts[key])
        cells = validated(_Cells, counts)
        given = written = _assignments(row["settings"])
        if "fingerprint" not in sheet.keys and not protocol:
            given = _from_format_2(game, written)
        command = row["command"] if written.keys() <= given.keys() else ""  # it has the old keys
        given |= dict.fromkeys(BUDGET) | {unit: cells.budget, REVISION: cells.revision}
        yield Result(
            game=game,
            agent=agent,
            protocol=protocol,
            seed=cells.seed,
            frames=cells.frames,
            score=sheet.number(row["score"]),
            settings=_joined(_defaults(game, agent, protocol, given), given),
            source=sheet.path,
            finished=cells.finished,
            episodes=cells.episodes,
            seconds=60 * sheet.number(row["minutes"], "time") if row["minutes"] else None,
            curve=_curve(row["curve"]) if row["curve"] else None,
            note=row["note"],
            command=command,
            fingerprint=row["fingerprint"],
        )

    return sheet.read(parse)


def _assignments(cell: str) -> dict[str, Any]:
    settings = {}
    for word in re.sub(" ?= ?", "=", cell).split():
        key, equals, value = word.rstrip(",;").partition("=")
        if not equals or key.lower() in (*_OWN_COLUMNS, *_LAST):
            raise SpriterlError(
                f"{word!r} is not a setting such as learner.alpha=0.1, or has a column of its own"
            )
        settings[key.lower()] = _value(value)
    return settings


def _from_format_2(game: str, given: dict[str, Any]) -> dict[str, Any]:
    """Such runs had no test by default, and could give a game's arguments without `args.`."""
    own = {key.removeprefix("game."): given[key] for key in given if key.startswith("game.")}
    own = {f"game.{key}": value for key, value in migrate_arguments({"name": game} | own).items()}
    del own["game.name"]
    return (
        {"test.episodes": 0} | {k: v for k, v in given.items() if not k.startswith("game.")} | own
    )


def _joined(defaults: _Defaults, given: dict[str, Any]) -> dict[str, Any]:
    usual = defaults.settings
    for key, value in given.items():
        open_ended = key in OPTIONAL or key.startswith("game.args.")
        if defaults.whole and key not in usual and not open_ended:
            raise SpriterlError(f"unknown setting {key!r}; did you mean {nearest(key, usual)!r}?")
        if isinstance(usual.get(key), int | float) and isinstance(value, str):
            raise SpriterlError(f"{key}={value} should be written like {_word(usual[key])}")
    return usual | given


def _curve(cell: str) -> np.ndarray:
    with suppress(ValueError, TypeError, OverflowError):
        curve = np.array(_value(cell), float)
        if curve.shape[1:] == (3,) and np.isfinite(curve).all():
            return curve
    raise SpriterlError("the curve should be a list of [frames, minutes, score], or empty")
