"""What a run says in words, at its start and at its end."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spriterl.analysis.reports.published import Published
from spriterl.system.progress import short_score


def heading(config: Mapping[str, Any], out: Path, minutes: float | None) -> str:
    """Say what a run will do, from its `config.json`."""
    unit = "frames" if config["frames"] else "episodes"
    budget = f"{config[unit]:,} {unit}"
    tests = config["test"]["episodes"]
    then = ", then a test" if tests is None else ""
    if tests:
        then = f", then {tests:,} test episodes"
    if minutes:
        budget = "1 minute" if minutes == 1 else f"{minutes:g} minutes"
        then = " with its test" if tests is None else then
    return (
        f"{config['agent']['name']} on {config['game']['name']}, seed {config['seed']}: "
        f"{budget}{then}, in {out}"
    )


def settings_lines(config: Mapping[str, Any], off_protocol: Sequence[str]) -> list[str]:
    """List the settings in force, from a run's `config.json`."""
    lines = []
    if config["protocol"]:
        changed = f", with changes to {', '.join(off_protocol)}" if off_protocol else ""
        lines.append(f"  protocol  {config['protocol']}{changed}")
    for section in ("game", "agent", "encoder", "learner"):
        words = [
            f"{key}={typed(value)}"
            for key, value in config.get(section, {}).items()
            if key not in ("name", "palette") and value is not None and "\n" not in str(value)
        ]
        indent = f"  {section:10}"
        lines += textwrap.wrap(
            " ".join(words), 79, initial_indent=indent, subsequent_indent=" " * 12
        )
    return lines


def setup_lines(notes: Sequence[str], advice: Sequence[str]) -> list[str]:
    """Say what a game has worked out, and then set apart what is doubtful about that."""
    lines = [wrapped(note, "  ", "    ") for note in notes]
    if advice:
        lines += ["", "The set-up may be wrong:", *advice_lines(advice), ""]
    return lines


def advice_lines(advice: Sequence[str]) -> list[str]:
    return [wrapped(sentence, "  ! ", "    ") for sentence in advice]


def wrapped(text: str, first: str, others: str) -> str:
    """Fill lines with these indents, and never break a flag or a path."""
    wrapper = textwrap.TextWrapper(
        79, first, others, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(text)


def typed(value: Any) -> str:
    """As `--set` takes it."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ",".join(filter(None, value))
    return value if isinstance(value, str) else json.dumps(value)


def conditions(protocol: str | None, changed: Mapping[str, Any]) -> str:
    """What follows a game's name beside a score, as in " under ale2018, with game.sticky=0"."""
    words = ", ".join(f"{key}={typed(value)}" for key, value in changed.items())
    if protocol and words:
        return f" under {protocol}, with {words}"
    if protocol:
        return f" under {protocol}"
    return f" with {words}" if words else ""


def comparison(published: Sequence[Published]) -> str:
    rows = [
        [
            p.agent,
            p.budget,
            short_score(p.score),
            f"± {short_score(p.std)}" if p.std else "",
            "; ".join(filter(None, [p.source, p.differs])),
        ]
        for p in published
    ]
    return textwrap.indent(table(rows, "<<><<"), "  ")


def table(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """Plain columns; each has its `<` or `>` in `alignments`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(f"{c:{a}{w}}" for c, a, w in zip(row, alignments, widths, strict=True)).rstrip()
        for row in rows
    )
