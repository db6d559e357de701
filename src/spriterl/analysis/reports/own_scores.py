"""A user's own scores.

Either a row per score, under `game`, `agent` and `score` (and perhaps `seed`, `protocol` and
`frames`), or a row per game with a column for each agent.
"""

from collections.abc import Iterator
from functools import cache

from spriterl.analysis.reports.runs import Result
from spriterl.analysis.reports.spreadsheets import Sheet
from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose
from spriterl.core.settings import Count, Settings
from spriterl.core.validation import validated
from spriterl.games import kinds as games
from spriterl.run.config import catalogue

_NO_AGENTS = ("", "game", "seed", "protocol", "frames")


class _Counts(Settings):
    seed: Count | None = None
    frames: Count | None = None


def read_own_scores(sheet: Sheet) -> list[Result]:
    if "agent" in sheet.keys:
        sheet.need("score")
    game_name, spellings = cache(games.game_name), dict[str, str]()

    def parse(cells: dict[str, str]) -> Iterator[Result]:
        if "score" in cells:
            scores = {cells.get("agent", sheet.path.stem): cells["score"]}
        else:
            columns = zip(sheet.header, sheet.keys, strict=True)
            scores = {n: cells[key] for n, key in columns if key not in _NO_AGENTS and cells[key]}
        counts = validated(_Counts, {k: cells[k] for k in ("seed", "frames") if cells.get(k)})
        protocol = cells.get("protocol")
        for agent, score in scores.items():
            if not agent:
                raise SpriterlError("it names no agent")
            yield Result(
                game=game_name(cells["game"]),
                agent=spellings.setdefault(agent.casefold(), agent),
                protocol=choose("protocol", protocol, catalogue.protocols()) if protocol else None,
                seed=counts.seed,
                frames=counts.frames,
                score=sheet.number(score),
                settings={"frames": counts.frames},
                source=sheet.path,
                yours=True,
            )

    return sheet.read(parse)
