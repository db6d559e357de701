"""Results sorted into tasks and methods. Only seeds are averaged.

A task is a game under a protocol, or else with its own settings. A method is everything else
that a run was given: the agent, its settings, the protocol and the budget.
"""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from spriterl.analysis.reports.runs import REVISION, Result
from spriterl.core.names import natural
from spriterl.run.config import catalogue
from spriterl.run.config.config import BUDGET
from spriterl.run.config.overrides import dotted
from spriterl.system.progress import short_count

_TEST = "test.episodes"
TRAINING_KEYS = ("game.copies", "game.on_crash")  # these leave the game as it is


class Method(NamedTuple):
    label: str
    terms: str
    """The protocol and the budget, in words. Methods are comparable where these are equal."""


@dataclass
class Grouping:
    cells: dict[tuple[str, Method], list[Result]]
    """Each task and method has its finished seeds or, failing those, its unfinished ones."""
    tasks: list[str]
    methods: list[Method]
    usual_terms: str
    shown: dict[int, dict[str, Any]]
    """This maps a result's id() to the settings that set it apart."""


def group(results: list[Result]) -> Grouping:
    peers: dict[tuple[Any, ...], list[dict[str, Any]]] = defaultdict(list)
    revisions, editions = defaultdict(set), defaultdict(set)
    for result in results:
        task, method = _split(result)
        peers[result.game, result.yours].append(task)
        editions[result.game, repr(task)].add(result.fingerprint)
        peers[_kin(result)].append(method)
        revisions[result.agent, result.yours].add(method.get(REVISION))
    measures = {_measure(result) for result in results if not result.yours}
    varying = {key: _varying(settings) for key, settings in peers.items()}
    cells: dict[tuple[str, Method], list[Result]] = defaultdict(list)
    shown = {}
    for result in results:
        task, method = _split(result)
        yours = result.yours
        fixed = dotted(catalogue.protocols().get(result.protocol or "", {}))
        changed = catalogue.departures(result.protocol, method)
        edited = len(editions[result.game, repr(task)] - {""}) > 1
        task = {key: task.get(key) for key in varying[result.game, yours]}
        if edited:
            task["fingerprint"] = result.fingerprint or "unknown"
        method = {key: method.get(key) for key in varying[_kin(result)]}
        if len(revisions[result.agent, yours]) > 1:
            method = {REVISION: result.settings[REVISION]} | method
        shown[id(result)] = task | method | changed
        own = {key: v for key, v in method.items() if key not in (*BUDGET, _TEST, *fixed, *changed)}
        own = _beyond_preset(result.agent, own)
        label = " ".join([result.agent, *_words(own)])
        protocol, origin = result.protocol, result.settings.get("origin")
        if "start" in result.settings:
            label += " (from another run)"
            shown[id(result)]["origin"] = origin
        if yours:
            label, protocol = f"{label} (yours)", protocol or "no protocol given"
        terms = [protocol, *_words(changed), budget(result), origin and f"after {origin}"]
        if len(measures) > 1:
            terms.append(_measure(result))
        key = " ".join([result.game, *_words(task)]), Method(label, ", ".join(filter(None, terms)))
        cells[key].append(result)
    for key, seeds in cells.items():
        cells[key] = [result for result in seeds if result.finished] or seeds
    return Grouping(
        dict(cells),
        sorted({task for task, _ in cells}, key=natural),
        sorted({method for _, method in cells}, key=lambda m: natural(" ".join(m))),
        Counter(sorted(method.terms for _, method in cells)).most_common(1)[0][0],
        shown,
    )


def _measure(result: Result) -> str:
    """Say how a run with no protocol was scored, unless that was by the usual test."""
    episodes = result.settings.get(_TEST)
    if result.protocol or episodes is None:
        return ""
    return f"{episodes} test episodes" if episodes else "scored in training"


def _kin(result: Result) -> tuple[Any, ...]:
    """A label names the settings that differ among these, and so none that a revision changed."""
    return result.agent, result.settings.get(REVISION), result.protocol, result.yours


def _beyond_preset(agent: str, settings: dict[str, Any]) -> dict[str, Any]:
    """A preset's name stands for the values that it sets."""
    presets = catalogue.agents().get(agent, {}).get("presets", {})
    implied = dotted(presets.get(as_text(settings.get("preset")), {}))
    return {key: v for key, v in settings.items() if (key, v) not in implied.items()}


def _split(result: Result) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split the settings into those of the task and those of the method."""
    own = {k: v for k, v in result.settings.items() if k[:5] == "game." and k not in TRAINING_KEYS}
    task = {} if result.protocol else own
    apart = (*task, "start", "origin")  # seeds may start from different runs of one origin
    return task, {key: value for key, value in result.settings.items() if key not in apart}


def _varying(settings: Iterable[dict[str, Any]]) -> list[str]:
    first, *others = settings
    keys: set[str] = set()
    for other in others:
        if other != first:
            keys |= {key for key in {*first, *other} if first.get(key) != other.get(key)}
    return sorted(keys, key=lambda key: (key != "game.map", key))


def as_text(value: Any) -> str:
    """Write a value on one line. A text of many lines, such as a map, gives its checksum."""
    if isinstance(value, str):
        return f"#{zlib.crc32(value.encode()):08x}" if "\n" in value else value
    return "" if value is None else json.dumps(value)


def _words(settings: Mapping[str, Any]) -> list[str]:
    """A switch is named when it is on. A key loses its section, unless that makes two alike."""
    names = Counter(key.rpartition(".")[2] for key in settings)
    words = []
    for key, value in settings.items():
        short = key.rpartition(".")[2]
        name = short if names[short] == 1 else key
        if value is not None and (value is not False or key.startswith("game.")):
            words.append(name if value is True else f"{name}={as_text(value)}")
    return words


def budget(result: Result) -> str:
    for unit in BUDGET:
        if count := result.settings.get(unit):
            exact = count < 10_000 or float(f"{count:.3g}") == count
            return f"{short_count(count) if exact else f'{count:,}'} {unit}"
    return ""
