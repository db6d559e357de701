"""A run from its start to its result: what `train` and `resume` do."""

import os
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from spriterl.analysis.first_look import first_look
from spriterl.analysis.summary import heading
from spriterl.core.errors import WorkerLost
from spriterl.core.parallel import ParallelAgent
from spriterl.core.state import nest
from spriterl.games import kinds as games
from spriterl.run import assembly, crashes
from spriterl.run.calibration import fit
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config
from spriterl.run.demos import demonstrate, demos_of
from spriterl.run.evaluate import evaluation_of
from spriterl.run.final_test import final_test
from spriterl.run.shards import play_lanes
from spriterl.run.storage import checkpoint
from spriterl.run.storage.folder import CURVE, SEES, RunFolder
from spriterl.run.tape import Tape
from spriterl.run.training.pacing import checked_workers
from spriterl.run.training.setup import settled
from spriterl.run.training.trainer import Training
from spriterl.system.files import folder_name, replacing
from spriterl.system.progress import say
from spriterl.system.stopping import Stopped, stop_requests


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
    """The mean of `test_scores` or, without them, of the last `scores`, as the protocol says."""
    scores: list[float]
    """The game's score in each training episode."""
    test_scores: list[float]
    """Its score in each test episode, which it plays after training and learns nothing from."""
    out: Path
    changed: dict[str, Any] = field(default_factory=dict)
    """The settings that differ from the protocol's or, where there is none, from the game's own."""
    crashes: list[dict[str, str]] = field(default_factory=list)
    """Each distinct crash of the game: its `cause`, and the `file` that `replay` takes."""

    def __repr__(self) -> str:
        return f"<Run {self.agent} on {self.game}: score {self.score:g}, in {self.out}>"


def start(
    config: Config, out: str | os.PathLike[str] | None, show: bool, workers: object = None
) -> Run:
    """Train a new run."""
    count, config = checked_workers(workers), assembly.pinned(config)
    with closing(assembly.build_game(config, "train")) as game:
        config, notes = settled(config, game)
        agent = assembly.build_agent(config, game)
        demos = demos_of(config, game, agent)
        name = f"{folder_name(games.short_name(config.game))}-{config.agent}-{config.run.seed}"
        folder = RunFolder(out or Path("runs", name))
        training = Training(config, folder, game, agent, show)
        with closing(training), folder.created(config.document()):
            return _complete(training, count, demos, notes)


def resume(
    folder: RunFolder,
    frames: object,
    episodes: object,
    show: bool,
    env: Any = None,
    workers: object = None,
    trust: bool = False,
) -> Run:
    """Go on from the last checkpoint, to a new total if one is given."""
    count = checked_workers(workers)
    folder.read_config()  # so that no lock file is left in what is not a run
    with folder.locked():
        folder.refuse_if_dropped(checkpoint.CHECKPOINT, checkpoint.REPLAY)
        config = assembly.read_config(folder, env, trust).with_budget(frames, episodes)
        config = assembly.playable(folder, config, trust)
        with closing(assembly.build_game(config, "train")) as game:
            config = replace(config, fingerprint=config.fingerprint or game.fingerprint())
            agent = assembly.build_agent(config, game)
            with closing(Training(config, folder, game, agent, show)) as training:
                demos = [] if folder.has_checkpoint else demos_of(config, game, agent)
                _reopen(training)
                return _complete(training, count, demos, game.notes)


def _reopen(training: Training) -> None:
    folder = training.folder
    if folder.has_checkpoint:
        training.restore()
    assembly.refuse_another_game(training.config, training.game)
    if training.done():
        say("The run has already reached that total, so there is nothing to train.", training.show)
    else:
        folder.mark_unfinished()
        config = training.config
        folder.write_config(
            folder.read_config() | config.run.model_dump() | {"fingerprint": config.fingerprint}
        )
    folder.clear_partial_files()


def _complete(
    training: Training, workers: int | None, demos: Sequence[Tape], notes: Sequence[str]
) -> Run:
    """Do whatever is left of fitting, training, drawing and testing."""
    config, folder, log = training.config, training.folder, training.log
    with stop_requests() as stop:
        try:
            say(
                heading(config.document(), config.off_protocol(), folder.path, notes), training.show
            )
            folder.write_episodes(log)
            if not folder.has_checkpoint:
                _fit(training, demos)
            if not training.done():
                training.train(workers, stop)
            training.close()
            with _harmless():
                _draw(training)
            test_scores = _test(training, workers)
        except (KeyboardInterrupt, WorkerLost) as error:
            saved = training.saved_episodes
            kept = f"{saved:,} episode{'s' * (saved != 1)} saved. To go on: {folder.resume_command}"
            if isinstance(error, WorkerLost) and not stop.signal_number:
                raise WorkerLost(f"{error}, with {kept}") from None
            raise Stopped(f"Stopped, with {kept}", stop.signal_number or signal.SIGINT) from None
    counted = test_scores or log.recent(catalogue.window(config.run.protocol))
    if not counted:
        warnings.warn("no episode has ended, so the score is that of one so far", stacklevel=1)
    score = fmean(counted or [log.unfinished_score])
    reached = {"frames": log.total_frames, "episodes": len(log), "score": score}
    reached["scored_episodes"] = len(counted)
    folder.mark_finished(reached | {"protocol": config.run.protocol, "changed": config.changed()})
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
        changed=config.changed(),
        crashes=crashes.listed(folder),
    )


def _fit(training: Training, demos: Sequence[Tape]) -> None:
    config, agent = training.config, training.agent
    training.log.fit_frames = fit(config, agent, training.show, training.crashes.meet)
    if not config.strict and (picture := first_look(config, agent, training.crashes.meet)):
        with _harmless(), replacing(training.folder.path / SEES) as partial:
            picture.save(partial, "PNG")
    if demos and isinstance(agent, ParallelAgent):
        demonstrate(config, agent, demos, training.show)
    training.save()


@contextmanager
def _harmless() -> Iterator[None]:
    """A picture that fails must not cost the result."""
    try:
        yield
    except Exception as error:
        warnings.warn(f"a picture could not be made: {error!r:.200}", stacklevel=1)


def _draw(training: Training) -> None:
    from spriterl.analysis.reports.curve import save_curve  # loads Matplotlib

    config, log, path = training.config, training.log, training.folder.path
    protocol = f"{config.run.protocol}, " if config.run.protocol else ""
    title = f"{config.agent} on {games.short_name(config.game)} ({protocol}seed {config.run.seed})"
    if log:
        with replacing(path / CURVE) as partial:
            save_curve(
                partial, log.frames, log.scores, catalogue.window(config.run.protocol), title
            )
    if figure := config.row.get("figure"):
        catalogue.resolve(figure)(nest(agent=training.agent.state()), path)


def _test(training: Training, workers: int | None) -> list[float]:
    """The scores of the test episodes, which are played once for each total."""
    config, folder, log = training.config, training.folder, training.log
    agent, crashes, show = training.agent, training.crashes, training.show
    episodes, seed = config.sections["test"].episodes, config.run.seed
    if episodes == 0:
        return []
    if earlier := folder.test(log.total_frames, episodes):
        return earlier["scores"]
    if episodes is None:
        played = final_test(config, agent, log.total_frames, show, crashes.note)
    else:
        played = play_lanes(config, agent, "test", episodes, seed, workers, show, crashes.meet)
    folder.add_evaluation(evaluation_of(config, "test", log, seed, played))
    return [one.score for one in played]
