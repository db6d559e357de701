"""The words by which a game shows that it is won or lost, where nobody has set game.over."""

import linecache
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

Ending = Literal["won", "lost", "over"]
Line = tuple[str, int]

_WORDS: dict[Ending, re.Pattern[str]] = {
    "lost": re.compile(r"\b(game ?over|^(is )?over$|dead|died|lost|lose|defeat(ed)?|failed)\b"),
    "won": re.compile(
        r"\b(won|wins?|winner|victory|complete(d)?|cleared|finished|escaped|success|congrat\w*)\b"
    ),
    "over": re.compile(r"\b(done|end|ended|ending|credits)\b"),
}
_PART = re.compile(r"\b(level|stage|wave|room|round|enemy|boss|anim\w*|quest|task|turn)\b")
_GOES_ON = re.compile(r"(is |game |player )?(alive|playing|active)")
_OWNERS = re.compile(r"(?i)((self|game|g|state|world|app|player|hero|stats)\.)*\w+(\.name)?")
_LIVES = re.compile(r"(player |num )?li[vf]es( left)?")
_SHOWS = re.compile(
    r"(?i)(blit|draw|render|show|screen|print|display|text|message)\w*\(|^[\w.]+\(\)$"
)
_TOUCHES_GOAL = re.compile(r"(?i)if .*collide.*(flag|goal|finish|exit|portal)")


def _words(text: str) -> str:
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)).lower()


def _ending_in(words: str) -> Ending | None:
    if _PART.search(words):
        return None
    return next((ending for ending, pattern in _WORDS.items() if pattern.search(words)), None)


@lru_cache(4096)
def _own_words(name: str) -> str | None:
    """Give the words of a variable of the game or the player. An enemy's give None."""
    if not _OWNERS.fullmatch(name):
        return None
    return _words(name.removesuffix(".name").rpartition(".")[2])


def announced_by(name: str, value: object) -> Ending | None:
    """Say what a variable tells by taking this value, as `won = True` or `state = "over"` does."""
    if not isinstance(value, bool | str) or (words := _own_words(name)) is None:
        return None
    if isinstance(value, str):
        return _ending_in(_words(value))
    if value:
        return _ending_in(words)
    return "lost" if _GOES_ON.fullmatch(words) else None


def counts_lives(name: str) -> bool:
    return bool(_LIVES.fullmatch(_own_words(name) or ""))


def _shown_by(line: Line) -> Ending | None:
    """Say what a line of source shows, as `draw_text("You win")` does."""
    text = re.sub(r"\bwin\s*[.,)]", "", linecache.getline(*line)).strip()  # often the window
    shows = _SHOWS.search(text) and not text.startswith(("if ", "elif ", "while ", "def "))
    return _ending_in(_words(text)) if shows else None


def touches_goal(line: Line) -> bool:
    """Whether the line comes right after a test such as `if player.colliderect(flag)`."""
    file, number = line
    return bool(_TOUCHES_GOAL.search(linecache.getline(file, number - 1)))


class Screens:
    """This knows the lines that show an ending. Those that run as a game starts show none."""

    def __init__(self) -> None:
        self._read: dict[str, set[int]] = {}
        self._showing: dict[Line, Ending] = {}

    def shown(self, lines: Mapping[str, frozenset[int]], at_start: bool) -> list[Ending]:
        for file, numbers in lines.items():
            new = numbers - self._read.setdefault(file, set())
            self._read[file] |= new
            for line in () if at_start else flattened({file: new}):
                if ending := _shown_by(line):
                    self._showing[line] = ending
        return [end for (file, n), end in self._showing.items() if n in lines.get(file, ())]


def flattened(lines: Mapping[str, Iterable[int]]) -> set[Line]:
    return {(file, number) for file, numbers in lines.items() for number in numbers}
