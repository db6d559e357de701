"""A user's own scores, from a CSV file as a spreadsheet saves it.

Either a row per score, under `game`, `agent` and `score` (and perhaps `seed`, `protocol` and
`frames`), or a row per game with a column for each agent.
"""

import csv
import io
import math
import re
from collections.abc import Callable
from pathlib import Path

from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold
from spriterl.core.settings import Count, Settings
from spriterl.core.validation import validated
from spriterl.reports.runs import Result

MAX_BYTES = 20_000_000
_SYNONYMS = {"method": "agent", "algorithm": "agent"}
_OPTIONAL = ("seed", "protocol", "frames")


class _Counts(Settings):
    seed: Count | None = None
    frames: Count | None = None


def read_own_scores(
    path: Path, game_name: Callable[[str], str], protocol_name: Callable[[str], str]
) -> list[Result]:
    """The two functions turn a name as it is typed into ours, or raise."""
    delimiter, (header_line, header), *rows = _table(path)
    keys = [_SYNONYMS.get(fold(name), fold(name)) for name in header]
    if twice := [
        name for name, key in zip(header, keys, strict=True) if key and keys.count(key) > 1
    ]:
        raise SpriterlError(f"{path}, line {header_line}: the column {twice[0]!r} is there twice")
    if "agent" in keys and "score" not in keys:
        raise SpriterlError(f"{path}, line {header_line}: there is no column 'score'")
    decimal_comma = delimiter != "," and any(
        re.fullmatch(r"[-−]?[\d. ]*\d,(\d{1,2}|\d{4,})", cell) for _, row in rows for cell in row
    )
    results, spellings = [], dict[str, str]()
    for line, row in rows:
        if [fold(cell) for cell in row] == [fold(name) for name in header]:
            continue  # two files, one pasted under the other
        try:
            if any(row[len(keys) :]):
                raise SpriterlError("it has more cells than the header; quote any that hold commas")
            cells = dict(zip(keys, row + [""] * len(keys), strict=False))
            if "score" in keys:
                scores = {cells.get("agent", path.stem): cells["score"]}
            else:
                others = zip(header, keys, strict=True)
                scores = {n: cells[k] for n, k in others if k and k not in ("game", *_OPTIONAL)}
            counts = validated(_Counts, {k: cells[k] for k in ("seed", "frames") if cells.get(k)})
            for agent, score in scores.items():
                if not agent:
                    raise SpriterlError("it names no agent")
                if score or "score" in keys:
                    result = Result(
                        game=game_name(cells["game"]),
                        agent=spellings.setdefault(agent.casefold(), agent),
                        protocol=protocol_name(cells["protocol"])
                        if cells.get("protocol")
                        else None,
                        seed=counts.seed,
                        frames=counts.frames,
                        score=_number(score, delimiter, decimal_comma),
                        settings={"frames": counts.frames},
                        source=path,
                    )
                    results.append(result)
        except SpriterlError as error:
            raise SpriterlError(f"{path}, line {line}: {error}") from None
    if not results:
        raise SpriterlError(f"{path} has no scores under its header")
    return results


def _table(path: Path) -> list:
    """The delimiter, and then (line, cells) for the header and each row that is not empty."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SpriterlError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB")
        text = path.read_text("utf-8-sig")
        for delimiter in ",;\t":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            rows = [(reader.line_num, [" ".join(cell.split()) for cell in row]) for row in reader]
            rows = [(line, cells) for line, cells in rows if any(cells)]
            for start, (_, cells) in enumerate(rows):
                if "game" in map(fold, cells) and sum(map(bool, cells)) > 1:
                    return [delimiter, *rows[start:]]
    except OSError as error:
        raise SpriterlError(f"cannot read {path}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise SpriterlError(f"{path} is not UTF-8 CSV; save it as 'CSV UTF-8'") from None
    raise SpriterlError(f"{path} has no header; it needs the columns game, agent and score")


def _number(cell: str, delimiter: str, decimal_comma: bool) -> float:
    """1234.5, 1,234.5, 1 234,5 or 1.234,5. The file as a whole says what a lone mark is."""
    text = re.sub("[ '’]", "", cell).replace("−", "-")
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}([.,])\d{3}", text)
    if (
        grouped
        and not decimal_comma
        and (grouped[1], delimiter) in ((",", ";"), (",", "\t"), (".", ";"))
    ):
        raise SpriterlError(
            f"the score {cell!r} could have a decimal mark or a thousands mark; "
            "write it without a thousands mark, or with another number of decimals"
        )
    point, group = ",." if decimal_comma or re.search(r",(\d{1,2}|\d{4,})$", text) else ".,"
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d*)?", text):
        text = text.replace(group, "")
    try:
        if math.isfinite(number := float(text.replace(point, "."))):
            return number
    except ValueError:
        pass
    raise SpriterlError(f"the score {cell!r} is not a number")
