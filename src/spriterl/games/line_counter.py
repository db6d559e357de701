"""The lines of a Python game that run, as coverage.py sees them."""

from pathlib import Path

_OURS = Path(__file__).parents[1]


class LineCounter:
    """It traces the files under a folder from when it is made, and never stops."""

    def __init__(self, folder: Path, is_copy: bool = False) -> None:
        """A folder that is no private copy may hold installed libraries, which are left out."""
        import coverage

        omit = [] if is_copy else ["*/site-packages/*"]
        measure = coverage.Coverage(
            data_file=None, config_file=False, include=f"{folder}/*", omit=[*omit, f"{_OURS}/*"]
        )
        measure.set_option("run:core", "ctrace")  # the other cores report each line only once
        measure.start()
        # Its public way to the lines goes through SQLite, which takes longer than a frame.
        self._lines: dict[str, set[int]] = measure._collector.data  # type: ignore[union-attr, assignment]

    def take(self) -> dict[str, frozenset[int]]:
        """Give those that have run since the last call, by file."""
        taken = {}
        for file, numbers in list(self._lines.items()):
            if numbers:
                taken[file] = frozenset(numbers)
                numbers.clear()
        return taken
