"""CSV files, as a spreadsheet saves them and safe for one to open."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from spriterl.analysis.reports.grouping import as_text
from spriterl.core.errors import SpriterlError
from spriterl.core.names import fold

MAX_BYTES = 20_000_000
_SYNONYMS = {"method": "agent", "algorithm": "agent"}

T = TypeVar("T")


class Sheet:
    """A table under a header that has a column `game`. `keys` are the header's folded names."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._delimiter, rows = _table(path)
        (self._line, self.header), *self._rows = rows
        self.keys = keys = [_SYNONYMS.get(fold(name), fold(name)) for name in self.header]
        for name, key in zip(self.header, keys, strict=True):
            if key and keys.count(key) > 1:
                raise SpriterlError(
                    f"{path}, line {self._line}: the column {name!r} is there twice"
                )
        self._decimal_comma = self._delimiter != "," and any(
            re.fullmatch(r"[-−]?[\d. ]*\d,(\d{1,2}|\d{4,})", cell)
            for _, row in self._rows
            for cell in row
        )

    def need(self, *keys: str) -> None:
        for key in keys:
            if key not in self.keys:
                raise SpriterlError(f"{self.path}, line {self._line}: there is no column {key!r}")

    def read(self, parse: Callable[[dict[str, str]], Iterable[T]]) -> list[T]:
        """What `parse` makes of each row's cells. Its errors get the row's line."""
        found, keys = list[T](), self.keys
        for line, row in self._rows:
            if [fold(cell) for cell in row] == [fold(name) for name in self.header]:
                continue  # two files, one pasted under the other
            try:
                if any(row[len(keys) :]):
                    raise SpriterlError(
                        "it has more cells than the header; quote any that hold commas"
                    )
                cells = [re.sub("^'(?=[-=+@])", "", cell) for cell in row] + [""] * len(keys)
                found += parse(dict(zip(keys, cells, strict=False)))
            except SpriterlError as error:
                raise SpriterlError(f"{self.path}, line {line}: {error}") from None
        if not found:
            raise SpriterlError(f"{self.path} has no scores under its header")
        return found

    def number(self, cell: str, what: str = "score") -> float:
        """1234.5, 1,234.5, 1 234,5 or 1.234,5. The file as a whole says what a lone mark is."""
        text, comma = re.sub("[ '’]", "", cell).replace("−", "-"), self._decimal_comma
        grouped = re.fullmatch(r"-?[1-9]\d{0,2}([.,])\d{3}", text)
        if grouped and not comma and grouped[1] + self._delimiter in (",;", ",\t", ".;"):
            raise SpriterlError(
                f"the {what} {cell!r} could have a decimal mark or a thousands mark; "
                "write it without a thousands mark, or with another number of decimals"
            )
        point, group = ",." if comma or re.search(r",(\d{1,2}|\d{4,})$", text) else ".,"
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}(\{group}\d{{3}})+(\{point}\d*)?", text):
            text = text.replace(group, "")
        try:
            number = float(text.replace(point, "."))
            if math.isfinite(number):
                return number
        except ValueError:
            pass
        raise SpriterlError(f"the {what} {cell!r} is not a number")


def _table(path: Path) -> tuple[str, list[tuple[int, list[str]]]]:
    """Return the delimiter, and (line, cells) for the header and each row that is not empty."""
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
                    return delimiter, rows[start:]
    except OSError as error:
        raise SpriterlError(f"cannot read {path}: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error):
        raise SpriterlError(f"{path} is not UTF-8 CSV; save it as 'CSV UTF-8'") from None
    raise SpriterlError(f"{path} has no header; it needs the columns game, agent and score")


def as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = as_text(value)
    return f"'{text}" if isinstance(value, str) and text.lstrip()[:1] in tuple("=+-@") else text
