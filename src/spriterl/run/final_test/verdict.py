"""The verdict on a user's game: whether the bot learned and, if not, the likeliest cause."""

from collections.abc import Sequence
from statistics import fmean, variance
from typing import Any

from spriterl.agents.random_play import RandomAgent
from spriterl.agents.sprite.encoder import Objects
from spriterl.run import hints
from spriterl.run.final_test.budget import FEWEST
from spriterl.run.final_test.comparison import LEARNED, Comparison, compare
from spriterl.run.final_test.play import Played
from spriterl.run.shards import Policy
from spriterl.run.storage.folder import SEES
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.training.trainer import Training
from spriterl.system.progress import counted, short_score

_RISE = 2  # standard errors
_SHORT_RUN = 50_000  # decisions, in which few games are learned
_AHEAD = 0.65  # a probability of improvement that shows some skill


def untested(training: Training) -> dict[str, Any]:
    """Give the verdict of a run whose test played no blind policy."""
    reason = "no blind policy was played after these frames. " + hints.TRAIN_ON
    if training.config.sections["test"].episodes == 0:
        reason = "test.episodes=0 plays no test."
    advice = [
        *training.game.advice,
        f"The run could not tell whether the bot learned, since {reason}",
    ]
    return {"verdict": "undecided", "advice": advice}


def judged(training: Training, played: Played) -> dict[str, Any]:
    """Give the verdict as the test's evaluation keeps it."""
    assert played.blind
    comparison = compare(played.compared, played.blind.played)
    verdict, advice = "learned", []
    if fault := None if comparison.learned else _nothing_to_learn(training, played):
        verdict, advice = "not learned", [fault]
    elif comparison.doubt:
        verdict = "undecided"
        causes, doubt = _causes(training, played), _doubt(comparison, played)
        advice = [*causes, doubt] if causes else [f"{doubt} {hints.TRAIN_ON}"]
    elif not comparison.learned:
        verdict = "not learned"
        advice = _causes(training, played) or [_last_resort(training, played, comparison)]
    return {
        "verdict": verdict,
        "blind_policy": _policy_name(played.blind.policy, training.game.action_names),
        "blind_score": played.blind.score,
        "blind_scores": played.blind.scores,
        "probability_of_improvement": comparison.probability,
        "advice": [*training.game.advice, *advice],
    }


def _policy_name(policy: Policy, names: Sequence[str]) -> str:
    return f'holding "{names[policy]}"' if isinstance(policy, int) else "random play"


def _nothing_to_learn(training: Training, played: Played) -> str | None:
    """Name a fault that no more test episodes could change."""
    assert played.blind and played.choice
    log, kind = training.log, training.config.kind
    if not played.choice.actions_matter:
        return (
            "No action changed what happened, so the game has probably never left its menu. "
            f"`spriterl check` films where it stops. {hints.menu(kind)}"
        )
    if isinstance(training.agent, RandomAgent):
        return "The agent random never learns. Leave out --agent to train one that does."
    if any(log.scores) or log.unfinished_score or any(one.last.largest for one in played.compared):
        return None
    return (
        f"The bot was never rewarded: its score never changed in {log.total_frames:,} frames. "
        f"{hints.rewards(kind)}"
    )


def _doubt(comparison: Comparison, played: Played) -> str:
    assert played.blind
    if comparison.doubt == "few":
        counts = (
            f"{counted(len(played.compared), 'episode')} of the bot and {len(played.blind.played)}"
        )
        reason = f"it had {counts} of blind play, and needs {FEWEST} of each"
    elif comparison.doubt == "cut":
        frames = min(one.last.frames for one in played.compared if not one.ended)
        reason = f"it cut the episodes at {frames:,} frames, and their ends could turn it"
    else:
        reason = f"with so few episodes, the true share may lie on either side of {LEARNED:.0%}"
    return f"The test could not tell, since {reason}. A longer run has a longer test."


def _causes(training: Training, played: Played) -> list[str]:
    """List what holds the bot back, the likeliest first."""
    log, causes = training.log, []
    if _never_ends(training, played):
        causes.append(
            "No episode ended by itself, so the bot may sit at a game-over screen, and is never "
            f"told that it has lost. {hints.ends(training.config.kind)}"
        )
    encoder = training.agent.encoder
    if isinstance(encoder, Objects) and encoder.needs_player and not encoder.has_player:
        causes.append(hints.no_player(SEES))
    if rise := _rise(log):
        before, after = map(short_score, rise)
        causes.append(
            f"The score was still rising, from {before} in the middle third of training to "
            f"{after} in the last. {hints.TRAIN_ON}"
        )
    return causes


def _never_ends(training: Training, played: Played) -> bool:
    assert played.blind
    log, cap = training.log, training.config.sections["game"].max_frames
    episodes = [*played.compared, *played.blind.played]
    ended = any(one.ended_before(cap) for one in episodes)
    return not ended and len(log) * cap <= log.total_frames


def _rise(log: EpisodeLog) -> tuple[float, float] | None:
    """Give the mean scores of training's last two thirds, if they rise by more than chance."""
    thirds = [3 * (frames - 1) // log.total_frames for frames in log.frames]
    middle, last = ([s for s, t in zip(log.scores, thirds, strict=True) if t == n] for n in (1, 2))
    if min(len(middle), len(last)) < 3:
        return None
    unit = max(map(abs, middle + last)) or 1  # a huge score's square would overflow
    error = sum(variance([s / unit for s in part]) / len(part) for part in (middle, last)) ** 0.5
    before, after = fmean(middle), fmean(last)
    return (before, after) if (after - before) / unit > _RISE * error else None


def _last_resort(training: Training, played: Played, comparison: Comparison) -> str:
    assert played.blind
    log, scores = training.log, [one.last.score for one in played.compared]
    if log.total_frames < _SHORT_RUN * training.game.repeat:
        return (
            f"The run was short: most games take more than {log.total_frames:,} frames. "
            f"{hints.TRAIN_ON}"
        )
    if len({*log.scores, *scores, *played.blind.scores}) == 1:
        return (
            f"Every episode scored {scores[0]:g}, so the score does not tell good play from bad. "
            "Use one that does, such as the time survived or the distance covered."
        )
    if comparison.probability >= _AHEAD:
        return (
            "The bot is ahead of blind play, but not reliably: luck may decide much of this game, "
            f"or the bot needs longer. {hints.TRAIN_ON}"
        )
    if played.blind.score >= max(log.scores + scores):
        return (
            "No episode of the bot ever beat blind play's mean, so the game may be won without "
            "looking. If it should not be, make the score reward what takes skill."
        )
    return (
        f"The score has stopped rising. See in {SEES} that all that matters has a box, and with "
        "`spriterl watch --boxes` where the bot fails. A score that counts smaller steps often "
        "helps, and so does showing it how, with `spriterl record` and --demos."
    )
