"""The sets of games that scores are aggregated over, and their scales."""

from collections.abc import Callable, Mapping
from math import log10
from typing import NamedTuple

from spriterl.analysis.reports.published import gameworld_ranges, procgen_ranges, random_and_human

# Aitchison, Sweetser and Hutter 2022: the games whose scores best predict the median of all 57.
ATARI_10 = {
    "amidar": 0.0825,
    "battle_zone": 0.1888,
    "bowling": 0.0559,
    "double_dunk": 0.0852,
    "frostbite": 0.0691,
    "kung_fu_master": 0.0986,
    "name_this_game": 0.1287,
    "phoenix": 0.1643,
    "qbert": 0.0592,
    "riverraid": 0.0486,
}
ATARI_5 = {
    "battle_zone": 0.3820,
    "double_dunk": 0.0679,
    "name_this_game": 0.3108,
    "phoenix": 0.1241,
    "qbert": 0.0805,
}
ATARI_100K = {
    *("alien", "amidar", "assault", "asterix", "bank_heist", "battle_zone", "boxing", "breakout"),
    *("chopper_command", "crazy_climber", "demon_attack", "freeway", "frostbite", "gopher", "hero"),
    *("jamesbond", "kangaroo", "krull", "kung_fu_master", "ms_pacman", "pong", "private_eye"),
    *("qbert", "road_runner", "seaquest", "up_n_down"),
}
TUNED = {
    *("asterix", "beam_rider", "boxing", "breakout", "freeway", "ms_pacman", "pong", "qbert"),
    *("seaquest", "space_invaders", "montezuma_revenge", "venture", *ATARI_10),
    *("assault", "demon_attack", "up_n_down"),
    *(f"gym:Gameworld-{name}-v0" for name in ("Aviate", "Bounce", "Cross", "Drive", "Explode")),
    *(f"gym:procgen-{name}-v0" for name in ("bigfish", "chaser", "coinrun", "dodgeball")),
    *(f"gym:procgen-{name}-v0" for name in ("fruitbot", "leaper", "maze", "starpilot")),
}
"""The games that `sprite` was designed and tuned on."""


class Benchmark(NamedTuple):
    ranges: Callable[[], dict[str, tuple[float, float]]]
    """It gives each game's scores of 0% and of 100%."""
    scale: str
    """This says in words what those are."""
    rival: str
    """The published method against which games are counted."""


BENCHMARKS = {  # by protocol
    "gameworld": Benchmark(
        gameworld_ranges,
        "0% is a game's lowest published mean and 100% its highest. The scale is ours.",
        "AXIOM",
    ),
    "procgen": Benchmark(
        procgen_ranges,
        "0% and 100% are the constants of openai/train-procgen for easy mode.",
        "PPO",
    ),
}


def normalised(game: str, score: float) -> float:
    """The result is in percent: 0 is random play, and 100 a professional tester."""
    random, human = random_and_human()[game]
    return 100 * (score - random) / (human - random)


def estimate(weights: Mapping[str, float], percents: Mapping[str, float]) -> float:
    """The median of the 57 games, from the normalised scores of Atari-10 or Atari-5."""
    return 10 ** sum(w * log10(1 + max(percents[game], 0)) for game, w in weights.items()) - 1
