"""Playing the test: the final bot's episodes and, in a user's game, the best blind policy's."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from spriterl.run.config.config import Config
from spriterl.run.final_test.blind import Choice, best_blind
from spriterl.run.final_test.budget import FEWEST, Budget, expected_frames
from spriterl.run.final_test.comparison import compare
from spriterl.run.final_test.series import Series, SeriesPlayer
from spriterl.run.rollout import Trajectory
from spriterl.run.shards import Policy, Shards, play_shards
from spriterl.run.training.pacing import Pacing
from spriterl.run.training.trainer import Training
from spriterl.system.progress import progress

_SIDE = 1 / 3  # of the test's frames, for each of the two that are compared
_LONG = 4  # episodes
_WORTH_WORKERS = 15  # seconds of training, after which the test repays their start
_PROMISING = 0.8  # the probability of improvement from which a close call gets more episodes


class Played(NamedTuple):
    scored: list[Trajectory]
    """The bot's episodes that give the run its score."""
    compared: list[Trajectory]
    """These are the same, and any more that were cut short since only the verdict needs them."""
    blind: Series | None = None
    choice: Choice | None = None


def play_test(training: Training, workers: int | None) -> Played:
    """Play as many whole episodes as `test.episodes` says, or else what the budget allows."""
    config, budget = training.config, Budget.of(training.log)
    if episodes := config.sections["test"].episodes:
        return _whole_episodes(training, episodes, workers)
    with _series_player(training, workers) as player:
        bot = _side("bot", budget)
        if not _has_verdict(config):
            player.play(bot := _lengthened(bot, bot.frames))
            return Played(bot.played, bot.played)
        choice = best_blind(player, training.game.actions, budget)
        player.play(blind := _side(choice.policy, budget))
        if not blind.cut:  # a later cap would have changed none of its episodes
            bot = _lengthened(bot, max(budget.frames - player.frames, bot.frames))
        player.play(bot)
        more = Series("bot", "more", budget.cap, 0, 0, budget.most, budget.limit)
        if len(bot.played) < FEWEST <= len(blind.played):
            more.fewest = FEWEST - len(bot.played)
            player.play(more)
        first = compare(bot.played + more.played, blind.played)
        if first.close and first.probability >= _PROMISING:
            blind.fewest, more.fewest = 2 * FEWEST, 2 * FEWEST - len(bot.played)
            blind.limit = more.limit = math.inf
            player.play(more, blind)
        compared = bot.played + more.played
        return Played(bot.played if more.cut else compared, compared, blind, choice)


def _has_verdict(config: Config) -> bool:
    return config.kind.is_users


def _whole_episodes(training: Training, count: int, workers: int | None) -> Played:
    config, show, meet = training.config, training.show, training.crashes.meet
    bot = play_shards(config, training.agent, "test", count, config.run.seed, workers, show, meet)
    if not _has_verdict(config):
        return Played(bot, bot)
    with _series_player(training, workers) as player:
        choice = best_blind(player, training.game.actions, Budget.of(training.log))
        cap = config.sections["game"].max_frames
        player.play(blind := Series(choice.policy, "blind", cap, 0, count, count, math.inf))
    return Played(bot, bot, blind, choice)


def _side(policy: Policy, budget: Budget) -> Series:
    name, frames = "bot" if policy == "bot" else "blind", _SIDE * budget.frames
    return Series(policy, name, budget.cap, frames, FEWEST, budget.most, budget.limit)


def _lengthened(bot: Series, frames: float) -> Series:
    """A good bot's episodes are long, and a few whole ones tell its score better than ten cut."""
    return replace(bot, cap=max(frames // _LONG, bot.cap), frames=frames, fewest=_LONG)


@contextmanager
def _series_player(training: Training, workers: int | None) -> Iterator[SeriesPlayer]:
    config, log = training.config, training.log
    processes = Pacing(workers).workers if workers or log.total_seconds > _WORTH_WORKERS else 1
    with (
        closing(Shards(config, training.agent, "test", config.run.seed)) as shards,
        progress("testing", round(expected_frames(log)), "frames", training.show) as bar,
    ):
        # A Gymnasium game may carry its level on, so its shards must not depend on the workers.
        runs_here = config.kind.runs_here
        shards.spread(min(processes, config.copies if runs_here else FEWEST))
        count = config.copies if runs_here else shards.processes
        yield SeriesPlayer(shards, count, training.crashes.note, bar)
        bar.total = shards.frames
