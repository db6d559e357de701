"""What random play shows to be wrong with a game's set-up."""

from collections.abc import Sequence

from spriterl.analysis.check.random_film import RandomFilm
from spriterl.run import hints
from spriterl.run.config.config import Config
from spriterl.run.rollout import Trajectory
from spriterl.system.progress import counted


def faults(config: Config, episodes: Sequence[Trajectory], film: RandomFilm) -> list[str]:
    """Give a sentence for each. Only in a user's game can the score or the end be mended."""
    found, kind, cap = _crashes(episodes), config.kind, config.sections["game"].max_frames
    play = f"{sum(one.last.frames for one in episodes):,} frames of random play"
    unrewarded = kind.is_users and not any(one.last.largest for one in episodes)
    endless = kind.is_users and not any(one.ended_before(cap) for one in episodes)
    if unrewarded and endless and film.lacks_player:
        return [
            *found,
            f"The game has probably never left its menu: in {play} nothing answered the actions, "
            "the score never changed, and no episode ended. The film shows where it stops. "
            f"{hints.menu(kind)}",
        ]
    if fault := film.pictures.fault:
        found.append(f"{fault[0].upper()}{fault[1:]}. See in the film that the game is in play.")
    elif film.lacks_player:
        found.append(hints.no_player("the film"))
    if unrewarded:
        found.append(
            f"The score never changed in {play}, so the bot may never be rewarded. "
            f"{hints.rewards(kind)}"
        )
    if endless:
        found.append(
            f"No episode ended by itself in {play}, so the bot may sit at a game-over screen. "
            f"{hints.ends(kind)}"
        )
    return found


def _crashes(episodes: Sequence[Trajectory]) -> list[str]:
    causes = [one.crash.text.rstrip().rpartition("\n")[2] for one in episodes if one.crash]
    if not causes:
        return []
    return [f"The game crashed in {counted(len(causes), 'episode')}, first with {causes[0]}"]
