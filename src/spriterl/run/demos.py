"""Showing demonstrations to an agent."""

import warnings
from collections.abc import Sequence

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game
from spriterl.core.parallel import STATISTICS, ParallelAgent
from spriterl.core.seeding import stream
from spriterl.core.state import State, part
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.kept_episodes import read_demos
from spriterl.run.rollout import Rollout, difference
from spriterl.run.tape import Tape, TapedGame, taping
from spriterl.system.progress import progress

MAX_DECISIONS = 200_000
_SEGMENT = 32  # decisions


def demos_of(config: Config, game: Game, agent: Agent) -> list[Tape]:
    if not config.run.demos:
        return []
    if not isinstance(agent, ParallelAgent):
        raise SpriterlError(f"{config.agent} cannot learn from demonstrations; sprite can")
    tapes = read_demos(config.run.demos, config, game)
    if (count := sum(len(tape.actions) for tape in tapes)) > MAX_DECISIONS:
        raise SpriterlError(
            f"{config.run.demos} holds {count:,} decisions, and the limit is {MAX_DECISIONS:,}"
        )
    return tapes


def demonstrate(config: Config, agent: ParallelAgent, tapes: Sequence[Tape], show: bool) -> None:
    """They are played twice: first for the encoder to learn what random play never reached."""
    total, done, segments = 2 * sum(len(tape.actions) for tape in tapes), 0, list[State]()
    with (
        taping(assembly.build_game(config, "demos")) as game,
        progress("watching", total, "decisions", show) as bar,
    ):
        for learning in (True, False):
            for number, tape in enumerate(tapes):
                watched = _watch(game, agent, tape, number, learning)
                if not learning:
                    segments += watched
                done += len(tape.actions)
                bar.update(done, done * game.repeat)
    if not segments:
        raise SpriterlError(
            f"no demonstration in {config.run.demos} plays as it did: the game has changed since, "
            "or does not obey its seed"
        )
    agent.pretrain(segments)


def _watch(
    game: TapedGame, agent: ParallelAgent, tape: Tape, number: int, learning: bool
) -> list[State]:
    """A tape's segments, or none if the game no longer plays it."""
    explorer, segments = agent.explorer(number, stream(0, "demos")), []
    explorer.reset()
    with Rollout(game, None, tape=tape) as rollout:
        for step in rollout:
            if rollout.trajectory.differs_after is not None:
                break
            if step.died:
                explorer.note_death()
            if last := step.decisions == len(tape.actions):
                explorer.finish(game.view(agent.view), step.reward, step.terminated)
            else:
                explorer.act(game.view(agent.view), step.reward)
                explorer.overruled(tape.actions[step.decisions])
            if last or step.decisions % _SEGMENT == _SEGMENT - 1:
                segments.append(explorer.segment())
                if learning and agent.encoder:
                    agent.encoder.merge(part(segments[-1], STATISTICS))
    cause = "it crashed" if rollout.trajectory.crash else difference(tape, rollout.trajectory)
    if cause:
        message = f"demonstration {number + 1} is left out: the game does not repeat itself"
        warnings.warn(f"{message}: {cause}", stacklevel=1)
        return []
    return segments
