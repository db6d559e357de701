"""Add runs to docs/results/NAME.csv, and redraw what the docs show of that file.

    python scripts/keep_results.py NAME [FOLDER...]

A page's text between `<!-- NAME: TABLE -->` and `<!-- end -->` becomes the report's TABLE.
"""

import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from spriterl.analysis.reports.report import report

DOCS = Path(__file__).parents[1] / "docs"


def redrawn(page: str, name: str, out: Path) -> str:
    def table(match: re.Match[str]) -> str:
        untitled = (out / "tables" / f"{match[1]}.md").read_text("utf-8").partition("\n")[2]
        return f"<!-- {name}: {match[1]} -->\n{untitled}\n<!-- end -->"

    return re.sub(rf"(?s)<!-- {re.escape(name)}: (\S+) -->.*?<!-- end -->", table, page)


if __name__ == "__main__":
    name, *folders = sys.argv[1:]
    rows = DOCS / "results" / f"{name}.csv"
    with TemporaryDirectory() as temporary:
        report([*map(Path, folders), *[rows] * rows.exists()], out := Path(temporary), show=True)
        shutil.copyfile(out / "runs.csv", rows)
        report([rows], out, show=False)  # so that the docs show what the rounded rows give
        for page in DOCS.glob("*.md"):
            page.write_text(redrawn(page.read_text("utf-8"), name, out), "utf-8", newline="\n")
        if (figure := out / "figures" / f"{name}.png").exists():
            shutil.copyfile(figure, DOCS / "images" / figure.name)
