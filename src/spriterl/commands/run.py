"""Training a run to its budget: what `train` and `resume` do."""

import math
import os
import signal
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

from spriterl.commands.evaluation import play_episodes
from spriterl.config import assembly, catalogue
from spriterl.config.config import Config
from spriterl.core.protocols import Agent, Game
from spriterl.core.state import State, nest, part
from spriterl.reports.summary import heading
from spriterl.storage import checkpoint
from spriterl.storage.files import folder_name, replacing
from spriterl.storage.folder import CURVE, TENSORBOARD, RunFolder
from spriterl.storage.log import RECENT, EpisodeLog
from spriterl.training.loop import episode
from spriterl.training.progress import progress, say
from spriterl.training.stopping import Stopped, StopRequest, stop_requests

_SAVING_SHARE = 0.02  # of the time, at most


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished run."""

    game: str
    agent: str
    protocol: str | None
    seed: int
    frames: int
    """Frames of training."""
    fit_frames: int
    """Frames of random play before training, to fit the encoder."""
    episodes: int
    seconds: float
    """Time spent on training."""
    score: float
    """The mean of `test_scores` or, without them, of the last 100 `scores`."""
    scores: list[float]
    """The game's score in each training episode."""
    test_scores: list[float]
    """Its score in each of the protocol's test episodes."""
    out: Path

    def __repr__(self) -> str:
        return f"<Run {self.agent} on {self.game}: score {self.score:g}, in {self.out}>"


def start(config: Config, out: str | os.PathLike[str] | None, show: bool) -> Run:
    """Train a new run."""
    game = assembly.build_game(config, "train")
    agent = assembly.build_agent(config, game)
    name = f"{folder_name(config.game)}-{config.agent}-{config.run.seed}"
    folder = RunFolder(out or Path("runs", name))
    training = _Training(config, folder, game, agent, show)
    with folder.created(config.document()):
        return training.complete()


def resume(folder: RunFolder, frames: object, episodes: object, show: bool, env: Any = None) -> Run:
    """Go on from the last checkpoint, to a new total if one is given."""
    folder.read_config()  # so that no lock file is left in what is not a run
    with folder.locked():
        folder.refuse_if_dropped(checkpoint.CHECKPOINT, checkpoint.REPLAY)
        stored = assembly.read_config(folder, env)
        config = stored.with_budget(frames, episodes)
        game = assembly.build_game(config, "train")
        training = _Training(config, folder, game, assembly.build_agent(config, game), show)
        if folder.has_checkpoint:
            training.restore()
        if training.done():
            say("The run has already reached that total, so there is nothing to train.", show)
        else:
            folder.mark_unfinished()
            folder.write_config(folder.read_config() | config.run.model_dump())
        folder.clear_partial_files()
        return training.complete()


class _Training:
    def __init__(
        self, config: Config, folder: RunFolder, game: Game, agent: Agent, show: bool
    ) -> None:
        self._config, self._folder, self._show = config, folder, show
        self._game, self._agent, self._log = game, agent, EpisodeLog()
        self._unit, self._budget = config.budget
        self._saved_episodes = 0
        self._events: Any = lambda *_: nullcontext(lambda *_: None)
        if config.sections["log"].tensorboard:
            with catalogue.needing_extras("--tensorboard"):
                self._events = catalogue.resolve("reports.tensorboard_log:events")
        self._next_save = perf_counter() + config.sections["checkpoint"].seconds

    def _spent(self, frames: int = 0) -> int:
        """The budget used, with `frames` of the present episode."""
        return self._log.total_frames + frames if self._unit == "frames" else len(self._log)

    def done(self) -> bool:
        return self._spent() >= self._budget

    def restore(self) -> None:
        state = checkpoint.load(self._folder.path, replay=True)
        with assembly.restoring(self._folder):
            self._game.restore(part(state, "game"))
            self._agent.restore(part(state, "agent"))
            self._log.restore(part(state, "log"))
        self._saved_episodes = len(self._log)

    def _state(self) -> State:
        return nest(game=self._game.state(), agent=self._agent.state(), log=self._log.state())

    def _save(self) -> None:
        began = perf_counter()
        checkpoint.save(self._folder.path, self._state())
        self._saved_episodes = len(self._log)
        ended = perf_counter()
        wait = max(self._config.sections["checkpoint"].seconds, (ended - began) / _SAVING_SHARE)
        self._next_save = ended + wait

    def complete(self) -> Run:
        """Do whatever is left of fitting, training, drawing and testing."""
        config, folder, log = self._config, self._folder, self._log
        with stop_requests() as stop:
            try:
                say(heading(config.document(), config.off_protocol(), folder.path), self._show)
                folder.write_episodes(log)
                if not folder.has_checkpoint:
                    log.fit_frames = assembly.fit(config, self._agent, self._show)
                    self._save()
                if not self.done():
                    self._train(stop)
                self._draw()
                test_scores = self._test()
            except KeyboardInterrupt:
                raise Stopped(
                    f"Stopped, with {self._saved_episodes:,} episodes saved. "
                    f"To go on: {folder.resume_command}",
                    stop.signal_number or signal.SIGINT,
                ) from None
        score = fmean(test_scores or log.scores[-RECENT:])
        folder.mark_finished({"frames": log.total_frames, "episodes": len(log), "score": score})
        return Run(
            game=config.game,
            agent=config.agent,
            protocol=config.run.protocol,
            seed=config.run.seed,
            frames=log.total_frames,
            fit_frames=log.fit_frames,
            episodes=len(log),
            seconds=round(log.total_seconds, 3),
            score=score,
            scores=log.scores,
            test_scores=test_scores,
            out=folder.path,
        )

    def _train(self, stop: StopRequest) -> None:
        log = self._log
        stop.patient = True
        with (
            progress("training", self._budget, self._unit, self._show, self._spent()) as bar,
            self._events(self._folder.path / TENSORBOARD, log.total_frames) as add_event,
        ):
            began, first_frame = perf_counter(), log.total_frames
            bar.score = fmean(log.scores[-RECENT:]) if log else math.nan
            while not self.done() and not stop.signal_number:
                played = log.total_frames - first_frame
                for moment in episode(self._game, self._agent):
                    bar.update(self._spent(moment.frames), played + moment.frames)
                ended = perf_counter()
                log.add(moment.frames, moment.score, ended - began)
                speed, began = moment.frames / (ended - began), ended
                self._folder.append_episode(log)
                bar.score = fmean(log.scores[-RECENT:])
                scalars = {"score": moment.score, "recent_score": bar.score, "speed": speed}
                add_event(log.total_frames, scalars)
                bar.update(self._spent(), played + moment.frames)
                if ended >= self._next_save:
                    self._save()
        if self._saved_episodes < len(log):
            self._save()
        stop.patient = False
        if stop.signal_number:
            raise KeyboardInterrupt

    def _draw(self) -> None:
        from spriterl.reports.curve import save_curve  # loads Matplotlib

        config = self._config
        protocol = f"{config.run.protocol}, " if config.run.protocol else ""
        title = f"{config.agent} on {config.game} ({protocol}seed {config.run.seed})"
        with replacing(self._folder.path / CURVE) as partial:
            save_curve(partial, self._log.frames, self._log.scores, RECENT, title)
        if figure := catalogue.agents()[config.agent].get("figure"):
            catalogue.resolve(figure)(self._state(), self._folder.path)

    def _test(self) -> list[float]:
        """The scores of the protocol's test episodes, which are played once for each total."""
        config, log = self._config, self._log
        if not (episodes := config.sections["test"].episodes):
            return []
        if scores := self._folder.test_scores(log.total_frames, episodes):
            return scores
        seed = config.run.seed
        game = assembly.build_game(config, "test")
        evaluation = play_episodes(game, self._agent, log, "test", episodes, seed, self._show)
        self._folder.add_evaluation(evaluation)
        return evaluation["scores"]
