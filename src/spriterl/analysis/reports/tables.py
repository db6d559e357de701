"""A table, and its Markdown and LaTeX. Every cell is text, whatever is in it."""

import re
from dataclasses import dataclass
from typing import NamedTuple

_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
}


class Cell(NamedTuple):
    text: str
    detail: str = ""
    """Smaller print: a deviation, or a column's protocol and budget."""
    best: bool = False
    published: bool = False


@dataclass
class Table:
    name: str
    """The table's files are named for this."""
    title: str
    header: list[Cell]
    rows: list[list[Cell]]
    notes: list[str]

    def markdown(self) -> str:
        def escape(text: str) -> str:
            return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))

        def line(cells: list[Cell]) -> str:
            texts = (f"**{escape(c.text)}**" if c.best else escape(c.text) for c in cells)
            both = (f"{t} {escape(c.detail)}".strip() for t, c in zip(texts, cells, strict=True))
            return f"| {' | '.join(both)} |"

        rule = "|---" + "|--:" * (len(self.header) - 1) + "|"
        lines = [f"### {escape(self.title)}", "", line(self.header), rule, *map(line, self.rows)]
        return "\n\n".join(["\n".join(lines), *map(escape, self.notes)]) + "\n"

    def latex(self) -> str:
        def escape(text: str) -> str:
            return " ".join(text.split()).translate(str.maketrans(_LATEX))

        def content(cell: Cell, stacked: bool) -> str:
            text = rf"\textbf{{{escape(cell.text)}}}" if cell.best else escape(cell.text)
            if not cell.detail:
                return text
            phrases = cell.detail.split(", ") if stacked else [cell.detail]  # for a narrow column
            parts = [text, *(rf"{{\scriptsize {escape(phrase)}}}" for phrase in phrases)]
            return r"\shortstack[r]{" + r"\\".join(parts) + "}" if stacked else " ".join(parts)

        def line(cells: list[Cell], stacked: bool = False) -> str:
            return " & ".join(content(cell, stacked) for cell in cells) + r" \\"

        return "\n".join(
            [
                r"\begin{table*}",
                r"\centering",
                rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
                r"\hline",
                line(self.header, stacked=True),
                r"\hline",
                *map(line, self.rows),
                r"\hline",
                r"\end{tabular}",
                rf"\caption{{{escape(' '.join([f'{self.title}.', *self.notes]))}}}",
                r"\end{table*}",
                "",
            ]
        )
