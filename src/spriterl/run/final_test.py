"""The test that gives a run its score where no protocol says how: fresh episodes, for a while."""

from contextlib import closing
from statistics import fmean

from spriterl.core.interfaces import Agent
from spriterl.core.seeding import stream
from spriterl.run import assembly
from spriterl.run.calibration import OnCrash
from spriterl.run.config.config import Config
from spriterl.run.game_copy import crash_of
from spriterl.run.rollout import Step, episode
from spriterl.run.shards import Played
from spriterl.run.tape import Randomness, Taped
from spriterl.system.progress import progress

_SHARE = 10  # the training frames for each frame of the test
_MOST_EPISODES = 100
_FIRST_EPISODE = 1000  # decisions that it may take even in a short run, to have one whole episode


def final_test(
    config: Config, agent: Agent, trained_frames: int, show: bool, on_crash: OnCrash
) -> list[Played]:
    """The episode that the frames run out in counts only if it has outlasted all the others.

    Leaving it out then would understate an agent whose good episodes are the long ones.
    """
    allowed, used, played = trained_frames // _SHARE, 0, list[Played]()
    player = agent.player(stream(config.run.seed, "test/actions"))
    with (
        closing(Taped(assembly.build_game(config, "test"))) as game,
        Randomness().own(),
        progress("testing", allowed, "frames", show) as bar,
    ):
        left = max(allowed, _FIRST_EPISODE * game.repeat)
        while left >= game.repeat and len(played) < _MOST_EPISODES:
            moment, crash = Step(0), None
            try:
                for moment in episode(game, player):
                    bar.update(min(used + moment.frames, allowed), used + moment.frames)
                    if moment.frames + game.repeat > left:
                        break
            except Exception as error:
                if not (crash := crash_of(game, error)):
                    raise
                on_crash(crash, moment.score)
            last = Played.of(len(played), game, moment, crash)
            if last.ended or all(last.frames > other.frames for other in played):
                played.append(last)
            bar.score = fmean(one.score for one in played)
            used += moment.frames
            left = allowed - used
    return played
