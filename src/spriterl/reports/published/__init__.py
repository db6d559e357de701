"""Scores that others have published. The README here gives the sources."""

import csv
from importlib.resources import files
from typing import NamedTuple

from spriterl.reports.progress import short_count

_SOURCES = {
    "ale2013": ("talvitie2015.csv", "Talvitie and Bowling 2015"),
    "ale2016": ("liang2016.csv", "Liang et al. 2016"),
    "ale2018": ("machado2018.csv", "Machado et al. 2018"),
}
_OTHER_PROTOCOLS = {("ale2013", "caf"), ("ale2013", "dqn"), ("ale2016", "blob_prost_full_actions")}
_OUR_NAMES = {"bpros": "bpro", "blob_prost": "blob-prost"}


class Published(NamedTuple):
    agent: str
    budget: str
    score: float
    std: float | None
    source: str


def scores(game: str, protocol: str | None) -> list[Published]:
    """The scores under this protocol; then random and human play, which follow another."""
    if protocol is None:
        return []
    file, source = _SOURCES[protocol]
    found = [
        Published(
            _OUR_NAMES.get(row["method"], row["method"]),
            f"{short_count(int(row['frames']))} frames" if row["frames"] else "5,000 episodes",
            float(row["score"]),
            float(row["std"]) if row["std"] else None,
            source,
        )
        for row in _rows(file, game)
        if (protocol, row["method"]) not in _OTHER_PROTOCOLS
    ]
    return found + [
        Published(player, "", float(row[player]), None, "DQN Zoo, under another protocol")
        for row in _rows("random_human.csv", game)
        for player in ("random", "human")
    ]


def _rows(file: str, game: str) -> list[dict[str, str]]:
    lines = files(__package__).joinpath(file).read_text("utf-8").splitlines()
    return [row for row in csv.DictReader(lines) if row["game"] == game]
