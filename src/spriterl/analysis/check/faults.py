"""What random play shows to be wrong with a game's set-up."""

from collections.abc import Sequence

from spriterl.analysis.check.random_film import RandomFilm
from spriterl.run import hints
from spriterl.run.config.config import Config
from spriterl.run.rollout import Trajectory
from spriterl.system.progress import counted


def faults(config: Config, episodes: Sequence[Trajectory], film: RandomFilm) -> list[str]:
    """Give a sentence for each. Only a user can mend a game's score or its end."""
    found = _crashes(episodes)
    if fault := film.pictures.fault:
        found.append(f"{fault[0].upper()}{fault[1:]}. See in the film where the game has stopped.")
    elif not film.has_player:
        found.append(hints.no_player("the film"))
    if config.kind.is_users:
        found += _scores_and_ends(config, episodes)
    return found


def _crashes(episodes: Sequence[Trajectory]) -> list[str]:
    causes = [one.crash.text.rstrip().rpartition("\n")[2] for one in episodes if one.crash]
    if not causes:
        return []
    return [f"The game crashed in {counted(len(causes), 'episode')}, first with {causes[0]}"]


def _scores_and_ends(config: Config, episodes: Sequence[Trajectory]) -> list[str]:
    found, kind, cap = [], config.kind, config.sections["game"].max_frames
    play = f"{sum(one.last.frames for one in episodes):,} frames of random play"
    if not any(one.last.largest for one in episodes):
        found.append(
            f"The score never changed in {play}, so the bot may never be rewarded. "
            f"{hints.rewards(kind)}"
        )
    if not any(one.ended_before(cap) for one in episodes):
        found.append(
            f"No episode ended by itself in {play}. If the film shows a game that is over, the bot "
            f"would sit there. {hints.ends(kind)}"
        )
    return found
