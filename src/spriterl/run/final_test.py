"""The test that gives a run its score where no protocol says how: fresh episodes, for a while."""

from statistics import fmean

from spriterl.core.interfaces import Agent
from spriterl.core.seeding import stream
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.rollout import OnCrash, Rollout, Trajectory
from spriterl.run.tape import taping
from spriterl.system.progress import progress

_SHARE = 10  # the training frames for each frame of the test
_MOST_EPISODES = 100
_FIRST_EPISODE = 1000  # decisions that it may take even in a short run, to have one whole episode


def final_test(
    config: Config, agent: Agent, trained_frames: int, show: bool, on_crash: OnCrash
) -> list[Trajectory]:
    """The episode that the frames run out in counts only if it has outlasted all the others.

    Leaving it out then would understate an agent whose good episodes are the long ones.
    """
    allowed, used, played = trained_frames // _SHARE, 0, list[Trajectory]()
    player = agent.player(stream(config.run.seed, "test/actions"))
    with (
        taping(assembly.build_game(config, "test")) as game,
        progress("testing", allowed, "frames", show) as bar,
    ):
        left = max(allowed, _FIRST_EPISODE * game.repeat)
        while left >= game.repeat and len(played) < _MOST_EPISODES:
            with Rollout(game, player, on_crash) as rollout:
                for step in rollout:
                    bar.update(min(used + step.frames, allowed), used + step.frames)
                    if step.frames + game.repeat > left:
                        break
            frames = rollout.trajectory.last.frames
            if rollout.trajectory.ended or all(frames > other.last.frames for other in played):
                played.append(rollout.trajectory)
            bar.score = fmean(trajectory.last.score for trajectory in played)
            used += frames
            left = allowed - used
    return played
