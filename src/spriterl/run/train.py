"""A run from its start to its result: what `train` and `resume` do."""

import os
import signal
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, Protocol

from spriterl.core.errors import SpriterlError, WorkerLost
from spriterl.core.interfaces import Game
from spriterl.core.parallel import ParallelAgent
from spriterl.games.kinds import short_name
from spriterl.run import assembly, crashes
from spriterl.run.calibration import fit
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config
from spriterl.run.demos import demonstrate, demos_of
from spriterl.run.evaluate import evaluation_of
from spriterl.run.final_test.play import play_test
from spriterl.run.final_test.verdict import judged, untested
from spriterl.run.reward_sum import RewardSum, check_summable
from spriterl.run.storage import checkpoint
from spriterl.run.storage.folder import RunFolder
from spriterl.run.stored_run import StoredAgent, StoredRun, open_stored
from spriterl.run.tape import Tape
from spriterl.run.training import teaching
from spriterl.run.training.clock import Clock
from spriterl.run.training.pacing import checked_workers
from spriterl.run.training.setup import settled
from spriterl.run.training.trainer import Training
from spriterl.run.transfer import carry_over
from spriterl.system.files import folder_name
from spriterl.system.progress import counted, say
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
    """The mean of `test_scores` or, without them, of the last `scores`, as the protocol says.
    Under `gameworld` it is the sum of the rewards."""
    scores: list[float]
    """The game's score in each training episode."""
    test_scores: list[float]
    """Its score in each test episode, which it plays after training and learns nothing from."""
    out: Path
    changed: dict[str, Any] = field(default_factory=dict)
    """The settings that differ from the protocol's or, where there is none, from the game's own."""
    crashes: list[dict[str, str]] = field(default_factory=list)
    """Each distinct crash of the game: its `cause`, and the `file` that `replay` takes."""
    verdict: str | None = None
    """In a game of yours this is "learned", "not learned" or "undecided"."""
    learned: bool | None = None
    """In a game of yours: whether the bot was shown to beat blind play nine times in ten."""
    blind_score: float | None = None
    """The test score of the best policy that does not look: random play, or one action held."""
    advice: list[str] = field(default_factory=list)
    """Sentences on a doubtful set-up, and on why the bot did not learn and what to try."""

    origin: str | None = None
    """What its agent had been trained on before, if it started from a stored one."""
    search: dict[str, Any] | None = None
    """If it searched for rare rewards: the `frames` of that, its `ways`, and their best `score`."""

    def __repr__(self) -> str:
        return f"<Run {self.agent} on {self.game}: score {self.score:g}, in {self.out}>"


class Observer(Protocol):
    """What shows a run to its user, in words and pictures."""

    def announce(self, training: Training, notes: Sequence[str]) -> None: ...

    def show_first_look(self, training: Training) -> None: ...

    def draw_results(self, training: Training) -> None: ...


def start(
    config: Config,
    out: str | os.PathLike[str] | None,
    workers: object,
    observer: Observer,
    show: bool,
    clock: Clock | None = None,
    source: StoredAgent | None = None,
) -> Run:
    """Train a new run. `source` is the stored agent that its config names as its `start`."""
    if config.run.start and not source:
        raise SpriterlError("start is no setting; give it as `train --from`, or start= in Python")
    count, config = checked_workers(workers), config.pinned()
    with closing(assembly.build_game(config, "train")) as game:
        config, notes = settled(config, game)
        name = f"{folder_name(short_name(config.game))}-{config.agent}-{config.run.seed}"
        folder = RunFolder(out or Path("runs", name))
        training = _training(config, folder, game, show, clock, source)
        demos = demos_of(config, game, training.agent)
        with closing(training), folder.created(config.document()):
            return _complete(training, count, observer, demos, notes)


def resume(
    run: StoredRun,
    frames: object,
    episodes: object,
    workers: object,
    observer: Observer,
    show: bool,
    clock: Clock | None = None,
) -> Run:
    """Go on from the last checkpoint: to a new total if one is given, or for the clock's time."""
    count, folder = checked_workers(workers), run.folder
    folder.read_config()  # so that no lock file is left in what is not a run
    with folder.locked():
        folder.refuse_if_dropped(checkpoint.CHECKPOINT, checkpoint.REPLAY)
        config = run.playable_config().with_budget(frames, episodes)
        if catalogue.is_summed(config.run.protocol):
            _restart_sum(folder, config, longer=bool(frames or episodes or clock))
        source = None
        if config.run.start and not folder.has_checkpoint:
            source = open_stored(config.run.start, trusted=run.trusted)
        with closing(assembly.build_game(config, "train")) as game:
            config = replace(config, fingerprint=config.fingerprint or game.fingerprint())
            training = _training(config, folder, game, show, clock, source)
            with closing(training):
                demos = [] if folder.has_checkpoint else demos_of(config, game, training.agent)
                _reopen(training)
                return _complete(training, count, observer, demos, game.notes)


def _training(
    config: Config,
    folder: RunFolder,
    game: Game,
    show: bool,
    clock: Clock | None,
    source: StoredAgent | None,
) -> Training:
    agent = assembly.build_agent(config, game)
    if source:
        carry_over(source, config, game, agent)
    if catalogue.is_summed(config.run.protocol):
        check_summable(config, agent.fit_frames, has_clock=bool(clock))
        game = RewardSum(game, config)
    return Training(config, folder, game, agent, show, clock)


def _restart_sum(folder: RunFolder, config: Config, longer: bool) -> None:
    """A checkpoint holds no sum of rewards. Such runs are short, so a stopped one begins anew."""
    if longer:
        raise SpriterlError(
            f"the score under {config.run.protocol} sums a whole run's rewards, so its budget "
            "cannot change; train a new run"
        )
    if not folder.finished:
        for name in (checkpoint.CHECKPOINT, checkpoint.REPLAY):
            (folder.path / name).unlink(missing_ok=True)


def _reopen(training: Training) -> None:
    config, folder = training.config, training.folder
    if folder.has_checkpoint:
        training.restore()
    assembly.refuse_another_game(config, training.game)
    log, clock = training.log, training.clock
    if training.done():
        say(
            f"The run already has {log.total_frames:,} frames in {counted(len(log), 'episode')}. "
            "To train on, give --minutes, or a larger total in --frames or --episodes.",
            training.show,
        )
    else:
        folder.mark_unfinished()
        forecast = log.total_frames + clock.decisions * training.game.repeat if clock else None
        training.store_budget(forecast)
    folder.clear_partial_files()


def _complete(
    training: Training,
    workers: int | None,
    observer: Observer,
    demos: Sequence[Tape],
    notes: Sequence[str],
) -> Run:
    """Do whatever is left of fitting, training, drawing and testing."""
    folder = training.folder
    with stop_requests() as stop, ExitStack() as rebuilt:
        try:
            observer.announce(training, notes)
            folder.write_episodes(training.log)
            if not folder.has_checkpoint:
                training = _after_search(training, rebuilt)
                _prepare(training, observer, demos)
            if not training.done():
                training.train(workers, stop)
            training.close()
            observer.draw_results(training)
            test = _test(training, workers)
        except (KeyboardInterrupt, WorkerLost) as error:
            saved = counted(training.saved_episodes, "episode")
            kept = f"{saved} saved. To go on: {folder.resume_command}"
            if isinstance(error, WorkerLost) and not stop.signal_number:
                raise WorkerLost(f"{error}, with {kept}") from None
            raise Stopped(f"Stopped, with {kept}", stop.signal_number or signal.SIGINT) from None
    return _finished(training, test)


def _after_search(training: Training, rebuilt: ExitStack) -> Training:
    """Search if that is due. A way that takes more actions needs a new game and a new agent."""
    folder, clock, show = training.folder, training.clock, training.show
    config = teaching.search_if_due(training.config, training.agent, folder, clock, show)
    if config is training.config:
        return training
    training.close()
    training.game.close()
    folder.write_config(config.document())
    game = rebuilt.enter_context(closing(assembly.build_game(config, "train")))
    return rebuilt.enter_context(closing(_training(config, folder, game, show, clock, None)))


def _prepare(training: Training, observer: Observer, demos: Sequence[Tape]) -> None:
    config, agent = training.config, training.agent
    if not config.run.start:
        play = fit(config, agent, training.show, training.crashes.meet)
        training.log.fit_frames = play.played
        if isinstance(training.game, RewardSum):
            training.game.count_fitting(play)
    observer.show_first_look(training)
    if searched := teaching.summary(training.folder):
        training.log.total_frames += searched["frames"]
        demos = teaching.kept_ways(training.folder)
    if demos and isinstance(agent, ParallelAgent):
        demonstrate(config, agent, demos, training.show)
    training.save()


def _finished(training: Training, test: dict[str, Any]) -> Run:
    config, folder, log = training.config, training.folder, training.log
    test_scores = test.get("scores", [])
    scores = test_scores or log.recent(catalogue.window(config.run.protocol))
    score = fmean(scores or [log.unfinished_score])
    if isinstance(training.game, RewardSum):
        score, scores = folder.result().get("score", training.game.total), []
    elif not scores:
        warnings.warn("no episode has ended, so the score is that of one so far", stacklevel=1)
    result: dict[str, Any] = {
        "frames": log.total_frames,
        "episodes": len(log),
        "score": score,
        "protocol": config.run.protocol,
        "changed": config.changed(),
    }
    folder.mark_finished(result | {"scored_episodes": len(scores)})
    if config.kind.is_users and not config.run.protocol:
        verdict = test if "verdict" in test else untested(training)
        result |= {key: verdict.get(key) for key in ("verdict", "blind_score", "advice")}
        result["learned"] = verdict["verdict"] == "learned"
    return Run(
        game=config.game,
        agent=config.agent,
        seed=config.run.seed,
        origin=config.run.origin,
        search=teaching.summary(folder),
        fit_frames=log.fit_frames,
        seconds=round(log.total_seconds, 3),
        scores=log.scores,
        test_scores=test_scores,
        out=folder.path,
        crashes=crashes.listed(folder),
        **result,
    )


def _test(training: Training, workers: int | None) -> dict[str, Any]:
    """Give the test's evaluation, if the run has a test. It is played once for each total."""
    config, folder, log = training.config, training.folder, training.log
    episodes = config.sections["test"].episodes
    if episodes == 0:
        return {}
    if earlier := folder.test(log.total_frames, episodes):
        return earlier
    played = play_test(training, workers)
    test = evaluation_of(config, "test", log, config.run.seed, played.scored)
    if played.blind:
        test |= judged(training, played)
    folder.add_evaluation(test)
    return test
