"""Scores that others have published. The README here gives the sources."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from spriterl.training.progress import short_count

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
    frames: int | None
    score: float
    std: float | None
    source: str


def of_agents(game: str, protocol: str | None) -> list[Published]:
    """The agents' scores under this protocol."""
    if protocol not in _SOURCES:
        return []
    file, source = _SOURCES[protocol]
    return [
        Published(
            _OUR_NAMES.get(row["method"], row["method"]),
            f"{short_count(int(row['frames']))} frames" if row["frames"] else "5,000 episodes",
            int(row["frames"]) if row["frames"] else None,
            float(row["score"]),
            float(row["std"]) if row["std"] else None,
            source,
        )
        for row in _rows(file)
        if row["game"] == game and (protocol, row["method"]) not in _OTHER_PROTOCOLS
    ]


def scores(game: str, protocol: str | None) -> list[Published]:
    """The agents' scores; then random and human play, which follow another protocol."""
    players = zip(("random", "human"), random_and_human().get(game, ()), strict=False)
    source = "DQN Zoo, under another protocol"
    return of_agents(game, protocol) + [
        Published(player, "", None, score, None, source) for player, score in players
    ]


def random_and_human() -> dict[str, tuple[float, float]]:
    return {r["game"]: (float(r["random"]), float(r["human"])) for r in _rows("random_human.csv")}


def fractions_of_opt() -> dict[tuple[str, ...], float]:
    """AOD-RL's Table I, by map, condition and agent."""
    return {
        (row["map"], row["condition"], row["method"]): float(row["fraction_of_opt"])
        for row in _rows("chen2019.csv")
    }


@cache
def _rows(file: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__package__).joinpath(file).read_text("utf-8").splitlines()))
