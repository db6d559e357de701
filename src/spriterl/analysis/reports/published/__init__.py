"""Scores that others have published. The README here gives the sources."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from spriterl.system.progress import short_count

_BBF = "Schwarzer et al. 2023"
_SOURCES = {  # by protocol: the file, its credit, and how its runs differ from ours
    "ale2013": [("talvitie2015.csv", "Talvitie and Bowling 2015", "")],
    "ale2016": [("liang2016.csv", "Liang et al. 2016", "")],
    "ale2018": [("machado2018.csv", "Machado et al. 2018", "")],
    "dopamine": [
        ("dopamine.csv", "Castro et al. 2018", ""),
        ("hafner2023.csv", "Hafner et al. 2023", "all 18 actions"),
        ("schwarzer2023.csv", _BBF, "told of lost lives, no-ops, test episodes"),
    ],
    "atari100k": [("schwarzer2023_100k.csv", _BBF, "told of lost lives")],
    "gameworld": [("heins2025.csv", "Heins et al. 2025", "")],
    "procgen": [("procgen_easy.csv", "openai/train-procgen", "")],
    None: [("crafter.csv", "Crafter's scoreboard", ""), ("cleanrl.csv", "CleanRL", "easy levels")],
}
_CAUTIONS: dict[tuple[str | None, str], str] = {
    ("ale2018", "blob_prost"): " (Blob-PROST's code has colour averaging)"
}
_MANY_BUDGETS = ("dopamine", "atari100k", "procgen")
_OTHER_PROTOCOLS = {("ale2013", "caf"), ("ale2013", "dqn"), ("ale2016", "blob_prost_full_actions")}
_NAMES = {  # by file and method, where the file's own name is not ours, or would mislead
    ("liang2016.csv", "bpros"): "bpro",
    ("liang2016.csv", "blob_prost"): "blob-prost",
    ("machado2018.csv", "blob_prost"): "blob-prost",
    ("dopamine.csv", "dqn"): "Dopamine's DQN",
    ("dopamine.csv", "iqn"): "Dopamine's IQN",
    ("dopamine.csv", "rainbow"): "Dopamine's reduced Rainbow",
    ("schwarzer2023.csv", "bbf_rr2"): "BBF at replay ratio 2",
    ("schwarzer2023.csv", "bbf_rr8"): "BBF at replay ratio 8",
    ("schwarzer2023_100k.csv", "bbf_rr8"): "BBF at replay ratio 8",
    ("heins2025.csv", "axiom"): "AXIOM",
    ("heins2025.csv", "axiom_fixed_distance"): "AXIOM tuned for each game",
    ("heins2025.csv", "axiom_no_info_gain"): "AXIOM without information gain",
    ("heins2025.csv", "bbf"): "BBF",
    ("procgen_easy.csv", "ppo"): "PPO",
}


class Published(NamedTuple):
    agent: str
    budget: str
    frames: int | None
    score: float
    std: float | None
    source: str
    differs: str = ""
    """This says how its runs differ from the protocol that it is listed under."""


def of_agents(game: str, protocol: str | None) -> list[Published]:
    """The agents' scores under this protocol."""
    return [
        Published(
            _NAMES.get((file, row["method"]), row["method"]),
            f"{short_count(int(row['frames']))} frames" if row["frames"] else "5,000 episodes",
            int(row["frames"]) if row["frames"] else None,
            float(row["score"]),
            float(row["std"]) if row["std"] else None,
            source + _CAUTIONS.get((protocol, row["method"]), ""),
            differs,
        )
        for file, source, differs in _SOURCES.get(protocol, [])
        for row in _rows(file)
        if row["game"] == game and (protocol, row["method"]) not in _OTHER_PROTOCOLS
    ]


def nearest(found: Iterable[Published], frames: float) -> list[Published]:
    """Each agent at its budget that is nearest to `frames`, by their ratio."""
    ordered = sorted(found, key=lambda p: -abs(math.log((p.frames or frames) / frames)))
    return sorted({score.agent: score for score in ordered}.values())


def scores(game: str, protocol: str | None, frames: int = 0) -> list[Published]:
    """The agents' scores; then random and human play, which follow another protocol."""
    agents = of_agents(game, protocol)
    players = zip(("random", "human"), random_and_human().get(game, ()), strict=False)
    source = "DQN Zoo, under another protocol"
    return (nearest(agents, frames) if frames and protocol in _MANY_BUDGETS else agents) + [
        Published(player, "", None, score, None, source) for player, score in players
    ]


@cache
def random_and_human() -> dict[str, tuple[float, float]]:
    return {r["game"]: (float(r["random"]), float(r["human"])) for r in _rows("random_human.csv")}


def procgen_ranges() -> dict[str, tuple[float, float]]:
    rows = _rows("procgen_ranges.csv")
    return {row["game"]: (float(row["easy_min"]), float(row["easy_max"])) for row in rows}


def gameworld_ranges() -> dict[str, tuple[float, float]]:
    """Each game's lowest and highest published mean."""
    means = defaultdict(list)
    for row in _rows("heins2025.csv"):
        means[row["game"]].append(float(row["score"]))
    return {game: (min(scores), max(scores)) for game, scores in means.items()}


def fractions_of_opt() -> dict[tuple[str, ...], float]:
    """AOD-RL's Table I, by map, condition and agent."""
    return {
        (row["map"], row["condition"], row["method"]): float(row["fraction_of_opt"])
        for row in _rows("chen2019.csv")
    }


@cache
def _rows(file: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__package__).joinpath(file).read_text("utf-8").splitlines()))
