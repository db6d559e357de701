"""The order in which a hosted game's settings are worked out."""

from contextlib import closing
from typing import Any, NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.hosted.probe import variables
from spriterl.games.hosted.probe.actions import choose_actions
from spriterl.games.hosted.probe.trials import Retry, Trials, observed
from spriterl.games.hosted.process import Scoreless
from spriterl.games.hosted.settings import HostedSettings
from spriterl.system.progress import SHOW_SETUP, Bar, progress

_STAGES = 4


class Setup(NamedTuple):
    settings: HostedSettings
    notes: list[str]
    """These tell the user of the choices."""
    advice: list[str]
    """These say where a choice is doubtful."""


def probe(kind: type[Trials], given: HostedSettings, snapshot: Any) -> Setup:
    """Work out every setting that is not given."""
    with progress("set-up", _STAGES, "stages", SHOW_SETUP.get()) as bar:
        try:
            trials = _tried(kind, given, snapshot, bar)
        except Retry as retry:
            trials = _tried(kind, given.model_copy(update=retry.settings), snapshot, bar)
        bar.label = "done"
        bar.update(_STAGES, trials.frames)
    return Setup(trials.settings, trials.notes, trials.advice)


def _tried(kind: type[Trials], given: HostedSettings, snapshot: Any, bar: Bar) -> Trials:
    with closing(kind(given, snapshot, bar)) as trials:
        _work_out(trials)
    return trials


def _work_out(trials: Trials) -> None:
    trials.announce("finding the way into play")
    trials.open()
    trials.find_start()
    trials.exploring = False
    trials.announce("timing the frames")
    lack = _lack_of_score(trials)
    trials.find_pace()
    trials.announce("trying the controls")
    choose_actions(trials)
    trials.announce("playing at random")
    trial = variables.long_play(trials)
    if lack:
        doubts = "".join(f". {sentence}" for sentence in trials.advice[:1])
        raise SpriterlError(f"{lack}; {variables.offer_score(trials, trial)}{doubts}")
    variables.check_end(trials, trial)
    plan = variables.random_play(trials, 1)
    if observed(trials.play(plan)) != observed(trials.replay(plan)):
        trials.notes.append(
            "the same seed and keys gave two different games, so its episodes cannot be "
            f"replayed; {trials.source.unrepeatable}"
        )
    variables.choose_fall(trials, trial)
    trials.finish()


def _lack_of_score(trials: Trials) -> str | None:
    """Say why there is no score, and then go on without one, so that one can be suggested."""
    lack = None
    if not (trials.settings.score or trials.settings.survival):
        lack = f"say where {trials.settings.title} keeps its score"
    try:
        trials.ask("facts")
    except Scoreless as error:
        lack = str(error)
        trials.choose(score=None)
    except SpriterlError as error:
        raise SpriterlError(". ".join([str(error), *trials.advice])) from None
    return lack
