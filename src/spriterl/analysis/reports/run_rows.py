"""Runs as rows of `runs.csv`, which a report reads as it does their folders.

A row has only the settings that are not the defaults of its game, agent, revision and protocol.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from spriterl.analysis.reports.grouping import budget
from spriterl.analysis.reports.runs import Result, method_settings
from spriterl.analysis.reports.spreadsheets import Sheet, as_csv
from spriterl.analysis.summary import typed
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose, fold, natural, nearest, shell_command
from spriterl.core.settings import Count, PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.games import kinds as games
from spriterl.run.config import catalogue
from spriterl.run.config.config import BUDGET, new_config

_COLUMNS = (
    *("game", "agent", "revision", "protocol", "budget", "settings", "seed", "score"),
    *("frames", "episodes", "minutes", "finished", "note", "command", "curve", "fingerprint"),
)
_POINTS = 25  # of a curve
_OWN_COLUMNS = (*BUDGET, "agent.revision")
_SHAPING = ("preset", "encoder.name", "learner.name")  # these change other defaults
_LAST = ("game.name", "agent.name", "protocol", "seed")


class _Cells(Settings):
    revision: PositiveCount = 1
    budget: PositiveCount
    seed: Count | None = None
    frames: Count | None = None
    episodes: Count | None = None
    finished: bool = True


def has_runs(sheet: Sheet) -> bool:
    return {"budget", "settings"} <= set(sheet.keys)


def changed(run: Result) -> dict[str, Any]:
    """The settings that its command has to give."""
    usual = _defaults(run.game, run.agent, run.protocol, run.settings)[0]
    return {
        key: value
        for key, value in sorted(run.settings.items())
        if key not in _OWN_COLUMNS and value != (None if key in _SHAPING else usual.get(key))
    }


def _defaults(
    game: str, agent: str, protocol: str | None, settings: Mapping[str, Any]
) -> tuple[dict[str, Any], bool]:
    """And whether they are whole. Of an agent that cannot be loaded here, only the game's."""
    given = {k: settings[k] for k in (*_OWN_COLUMNS, *_SHAPING) if settings.get(k) is not None}
    return _cached_defaults(game, agent, protocol, json.dumps(given))


@cache
def _cached_defaults(
    game: str, agent: str, protocol: str | None, given: str
) -> tuple[dict[str, Any], bool]:
    layer = json.loads(given) | {"game": game, "agent": agent, "protocol": protocol}
    if agent in catalogue.built_in():  # a file of rows must never make us import a user's code
        with suppress(SpriterlError):
            return method_settings(new_config(layer).document()), True
    layer = {k: v for k, v in layer.items() if k in (*BUDGET, "game", "protocol")}
    return method_settings(new_config(layer, {"agent": "random"}).document()), False


def rows_csv(runs: Sequence[Result]) -> str:
    rows = [_row(run) for run in runs]
    rows.sort(key=lambda row: [natural(str(cell)) for cell in row[:7]])
    return as_csv([_COLUMNS, *rows])


def _row(run: Result) -> list[Any]:
    settings, revision, curve = changed(run), run.settings["agent.revision"], None
    prefix = games.kind_of(run.game).prefix
    game = run.game.replace(f"{prefix}{Path.cwd() / '_'}"[:-1], prefix)
    flags = {"agent": run.agent, "protocol": run.protocol, "seed": run.seed}
    flags |= {unit: run.settings.get(unit) for unit in BUDGET}
    words = [f"--{flag}={value}" for flag, value in flags.items() if value is not None]
    words += [f"--set={k}={typed(v)}" for k, v in ({"agent.revision": revision} | settings).items()]
    command = run.command or shell_command("spriterl", "train", game, *words)
    if run.curve is not None:
        kept = np.unique(np.linspace(0, len(run.curve) - 1, _POINTS).round().astype(int))
        curve = _word([[int(f), _short(m), _short(s)] for f, m, s in run.curve[kept].tolist()])
    return [
        *(game, run.agent, revision, run.protocol, budget(run)),
        " ".join(f"{key}={_word(value)}" for key, value in settings.items()),
        *(run.seed, _short(run.score), run.frames, run.episodes),
        None if run.seconds is None else round(run.seconds / 60, 2),
        "yes" if run.finished else "no",
        run.note,
        None if "\n" in command else command,  # as with a map's own text
        curve,
        run.fingerprint,
    ]


def _short(number: float) -> float:
    number = round(number, 2) if abs(number) >= 1 else float(f"{number:.4g}")
    return int(number) if number == int(number) else number


def _word(value: Any) -> str:
    """JSON without a space, or plain text where that cannot be misread."""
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
        if games.kind_of(game).has_protocols:
            protocol = choose("protocol", row["protocol"], catalogue.protocols())
        count, _, unit = row["budget"].lower().rpartition(" ")
        if (unit := unit.removesuffix("s") + "s") not in BUDGET:
            raise SpriterlError(f"the budget {row['budget']!r} should be like '2M frames'")
        counts = {key: row[key] for key in _Cells.model_fields if row[key]} | {"budget": count}
        for key in counts.keys() & set(BUDGET):  # a spreadsheet may have grouped their digits
            counts[key] = re.sub(r"(?<=\d)[. '’](?=\d{3}\b)", "", counts[key])
        cells = validated(_Cells, counts)
        given = _assignments(row["settings"]) | dict.fromkeys(BUDGET)
        if "fingerprint" not in sheet.keys and not protocol:  # such runs had no test by default
            given.setdefault("test.episodes", 0)
        given |= {unit: cells.budget, "agent.revision": cells.revision}
        yield Result(
            game=game,
            agent=agent,
            protocol=protocol,
            seed=cells.seed,
            frames=cells.frames,
            score=sheet.number(row["score"]),
            settings=_joined(*_defaults(game, agent, protocol, given), given),
            source=sheet.path,
            finished=cells.finished,
            episodes=cells.episodes,
            seconds=60 * sheet.number(row["minutes"], "time") if row["minutes"] else None,
            curve=_curve(row["curve"]) if row["curve"] else None,
            note=row["note"],
            command=row["command"],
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


def _joined(usual: dict[str, Any], whole: bool, given: dict[str, Any]) -> dict[str, Any]:
    for key, value in given.items():
        open_ended = key == "demos" or (key[:5] == "game." and "game.picture" in usual)
        if whole and key not in usual and not open_ended:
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
