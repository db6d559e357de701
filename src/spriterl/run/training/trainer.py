"""Playing a run up to its budget, with its log and its checkpoints."""

import math
import signal
from contextlib import closing
from time import perf_counter
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game
from spriterl.core.parallel import ParallelAgent
from spriterl.core.state import State, nest, pack, part, unpack
from spriterl.run import stored_run
from spriterl.run.config.config import Config
from spriterl.run.crashes import Crashes
from spriterl.run.final_test.budget import expected_frames
from spriterl.run.storage import checkpoint
from spriterl.run.storage.folder import RunFolder
from spriterl.run.storage.log import EpisodeLog
from spriterl.run.training import teaching
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.clock import Clock
from spriterl.run.training.logs import TrainingLogs, tensorboard_writer
from spriterl.run.training.pacing import Pacing
from spriterl.run.training.pipeline import build_play
from spriterl.system.progress import progress, short_count
from spriterl.system.stopping import StopRequest

_SAVING_SHARE = 0.02  # of the time, at most
_FIRST_SAVE = 1.0  # seconds, for a user's own agent
_OWN_STREAM = "own/rng"
_GRACE = 18_000  # frames past the budget in which an episode may end: Atari's longest
_USERS_GRACE = 1000  # the same in a user's game, or else a twentieth of the budget


def _reserve(config: Config, agent: Agent) -> int:
    """The frames that a strict budget keeps back for play that is under way when it runs out."""
    game, protocol = config.sections["game"], config.run.protocol
    ahead = 2 * (agent.round + config.copies) if isinstance(agent, ParallelAgent) else 1
    reserve = (game.noops + ahead) * game.repeat
    if config.run.demos:
        raise SpriterlError(f"{protocol} allows no play beyond its budget, so no demonstrations")
    if (needed := agent.fit_frames + reserve) >= config.budget[1]:
        raise SpriterlError(
            f"under {protocol} the budget covers fitting, so this run needs over {needed:,} "
            "frames; give it more, or lower encoder.fit_frames"
        )
    return reserve


class Training:
    def __init__(
        self,
        config: Config,
        folder: RunFolder,
        game: Game,
        agent: Agent,
        show: bool,
        clock: Clock | None = None,
    ) -> None:
        """While a `clock` runs, the config's frames are only a forecast of where it will stop."""
        if clock and config.strict:
            raise SpriterlError(f"{config.run.protocol} counts frames, so it takes no minutes")
        self.config, self.folder, self.show, self.clock = config, folder, show, clock
        self.game, self.agent, self.log = game, agent, EpisodeLog()
        self.saved_episodes, self.crashes = 0, Crashes(folder, config, game, show)
        self._unplayed: State = {}  # a checkpoint's games, which are brought back only to train
        self._builder = RunBuilder(config)
        self._play = build_play(self._builder, game, agent)
        self.close = self._play.close
        self._reserve = _reserve(config, agent) if config.strict else 0
        if config.sections["log"].tensorboard:  # before a folder is made
            tensorboard_writer()
        self._next_save = perf_counter() + config.sections["checkpoint"].seconds
        self._own_part: Any = (agent.encoder or agent) if config.has_own_agent else None
        self._own_stream: Any = None  # a checkpoint's state of that part's generator

    def _spent(self) -> int:
        if self._reserve:
            return self.log.total_frames + self.log.fit_frames + self._reserve
        return self.log.total_frames if self.config.run.frames else len(self.log)

    def done(self) -> bool:
        """Past the budget, one game may finish its episode, and several their first."""
        if self.clock:
            return False
        (unit, budget), log = self.config.budget, self.log
        past = self._spent() - budget
        grace = max(_USERS_GRACE, budget // 20) if self.config.kind.is_users else _GRACE
        if past < 0 or unit == "episodes" or self._reserve or past >= grace:
            return past >= 0
        return bool(log) and (self.config.copies > 1 or log.frames[-1] == log.total_frames)

    def store_budget(self, frames: int | None = None) -> None:
        """Write the budget to the run's config, after changing it to `frames` if they are given."""
        self.config = config = self.config.with_budget(frames, None)
        changes = config.run.model_dump() | {"fingerprint": config.fingerprint}
        self.folder.write_config(self.folder.read_config() | changes)

    def state(self) -> State:
        state = nest(play=self._play.state(), agent=self.agent.state(), log=self.log.state())
        if isinstance(rng := getattr(self._own_part, "rng", None), np.random.Generator):
            state[_OWN_STREAM] = pack(rng.bit_generator.state)
        return state | stored_run.game_facts(self.game, self.agent)

    def restore(self) -> None:
        state = checkpoint.load(self.folder.path, replay=True)
        stored_run.restore(self.folder, self.config, state, self.game, self.agent, self.log)
        self.saved_episodes, self._unplayed = len(self.log), part(state, "play")
        self._own_stream = unpack(state[_OWN_STREAM]) if _OWN_STREAM in state else None

    def save(self) -> None:
        began = perf_counter()
        checkpoint.save(self.folder.path, self.state())
        self.saved_episodes = len(self.log)
        ended = perf_counter()
        wait = max(self.config.sections["checkpoint"].seconds, (ended - began) / _SAVING_SHARE)
        self._next_save = ended + wait

    def _may_be_killed(self, stop: StopRequest) -> bool:
        """SIGTERM to a whole job ends any process that a Gymnasium game has started.

        What the game raises then is no crash, so the run keeps its last checkpoint instead.
        """
        return stop.signal_number == signal.SIGTERM and self.config.kind.runs_here

    def _spread_if_due(self, pacing: Pacing, done: float) -> None:
        if pacing.due(done) and self._builder.travels:
            self._play.spread(pacing.workers)

    def _share_of(self, clock: Clock, new_frames: int) -> float:
        """The clock leaves no time for a test of so many episodes, whose length is unknown."""
        if not self.clock:
            return 1
        tested = self.config.sections["test"].episodes is None
        return clock.share(new_frames, expected_frames(self.log) if tested else 0)

    def _forecast(self, done: float, new_frames: int) -> None:
        """Store the frames that the clock would allow, for a `resume` that has no clock."""
        if self.clock and done:
            self.store_budget(self.log.total_frames + math.ceil(new_frames * (1 / done - 1)))

    def train(self, workers: int | None, stop: StopRequest) -> None:
        """Train until the budget is spent, a signal comes or the game crashes, and then save."""
        self._builder.ways = teaching.kept_ways(self.folder)
        if self._unplayed:
            self._play.restore(self._unplayed)
        if self._own_stream:  # only now, since its `reset` may have drawn from it
            self._own_part.rng.bit_generator.state = self._own_stream
        if self._own_part:  # one that cannot be saved is refused before much is lost
            self._next_save = min(self._next_save, perf_counter() + _FIRST_SAVE)
        log, (unit, budget), spent = self.log, self.config.budget, self._spent()
        if clock := self.clock:
            clock.start_training()
            budget, spent = 1, 0
        done = spent / budget
        # A Gymnasium game may carry its level from one episode to the next, and a worker builds a
        # new one. So its workers start before any play.
        pacing = Pacing(workers, done, at_once=self.config.kind.runs_here)
        self._spread_if_due(pacing, done)
        stop.patient = True
        with (
            progress("training", budget, unit, self.show, spent) as bar,
            closing(TrainingLogs(self.config, self.folder, log, self.agent)) as logs,
            closing(self._play.episode_parts()) as episode_parts,
        ):
            for played in episode_parts:
                if played.crashed and self._may_be_killed(stop):
                    raise KeyboardInterrupt
                logs.add(played)
                if played.crashed:
                    if self.crashes.is_fatal(played.crashed):
                        self.save()
                    self.crashes.meet(played.crashed)
                bar.score = logs.recent_score
                if clock:
                    done = self._share_of(clock, logs.new_frames)
                    bar.label = f"{short_count(log.total_frames)} frames"
                    bar.update(done, logs.new_frames)
                else:
                    bar.update(spent := self._spent(), logs.new_frames)
                    done = spent / budget
                if self.clock and done >= 1:  # from here on it is a run with these frames
                    self.clock = None
                    self.store_budget(max(log.total_frames, 1))
                if stop.signal_number or (done >= 1 and self.done()):
                    break
                if perf_counter() >= self._next_save:
                    self._forecast(done, logs.new_frames)
                    self.save()
                self._spread_if_due(pacing, done)
        self._forecast(done, logs.new_frames)
        if not (self._may_be_killed(stop) and self._play.holds_crash()):
            self.save()
        stop.patient = False
        if stop.signal_number:
            raise KeyboardInterrupt
