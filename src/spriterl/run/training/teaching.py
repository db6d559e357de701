"""Where a user's game seldom rewards random play, a search finds ways to its rewards.

The agent learns from them as from demonstrations, and every other episode starts along one, as in
Salimans and Chen (2018). The ways are kept in the run's folder, as episodes that `replay` takes.
"""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from spriterl.agents.random_play import RandomAgent
from spriterl.core.interfaces import Agent, Inspection
from spriterl.core.parallel import ParallelAgent
from spriterl.core.seeding import stream
from spriterl.core.settings import Settings
from spriterl.core.state import copied
from spriterl.games.hosted.keys import NUDGE
from spriterl.run import assembly
from spriterl.run.config.config import Config
from spriterl.run.kept_episodes import label_of
from spriterl.run.rollout import Rollout
from spriterl.run.search.cells import Cells, Visit
from spriterl.run.search.plans import Planner
from spriterl.run.search.scout import Job, Outing
from spriterl.run.search.scouts import Scouts
from spriterl.run.search.search import Search
from spriterl.run.search.shrinking import Shrinker
from spriterl.run.search.ways import PLAY, Way, actions_of
from spriterl.run.storage import episodes
from spriterl.run.storage.folder import RunFolder
from spriterl.run.tape import Tape, TapedGame, taping
from spriterl.run.training.clock import Clock
from spriterl.system.files import read_json, write_json
from spriterl.system.progress import progress, say

FOLDER, SUMMARY = "search", "summary.json"
LEAST_DECISIONS = 20_000  # in a budget that leaves room for a search
SHARE, MOST_DECISIONS = 0.2, 60_000  # of the budget, for all that the search plays
RARE, _TRIAL = 0.01, 600  # rewards in each decision of random play, of which so many are played
_FINDING, _SHRINKING = 0.7, 0.15  # of the search's frames; the rest is for other seeds
_FIRST_LOOK = 2000  # decisions, after which a game of chance is left to training
_SEEDS, _MOST_WAYS = 60, 8
_LIKE, _RETRIES = 0.5, 5  # a way must score over this share again, on some of so many seeds


Spent = Callable[[], float]
"""This gives the share of a budget on the clock that has passed, or 0 if there is none."""


class RandomRewards(NamedTuple):
    frames: int
    rewards: int
    best: float
    """This is the highest score that any of its episodes had."""


def may_search(config: Config, agent: Agent) -> bool:
    """A protocol allows none, and neither does a registered Gymnasium game, which has rivals."""
    run = config.run
    is_own = config.kind.is_users and (config.env is not None or config.code())
    has_room = (run.frames or 0) >= LEAST_DECISIONS * config.sections["game"].repeat
    is_taught = run.demos or run.start
    allowed = run.search == "auto" and is_own and not (run.protocol or is_taught)
    return bool(allowed and has_room and isinstance(agent, ParallelAgent))


def search_if_due(
    config: Config, agent: Agent, folder: RunFolder, clock: Clock | None, show: bool
) -> Config:
    """Keep ways to rare rewards in the run's folder, and give the config that plays them."""
    if not may_search(config, agent):
        return config
    if clock:
        clock.start_training()

    def spent() -> float:
        return clock.share(0, 0) if clock else 0

    if not (usual := _rare_rewards(config, spent)):
        return config
    finer = config.with_game({"nudges": True}) if may_add_nudges(config) else config
    ways, frames, needs_nudges = _found_ways(finer, usual, spent, show)
    config = finer if needs_nudges else config
    _keep(ways, config, folder, usual.best, usual.frames + frames)
    say(f"  {in_words(folder)}", show)
    if needs_nudges:
        say("  that way has moves of a single frame, so the bot has them too (game.nudges)", show)
    return config


def may_add_nudges(config: Config) -> bool:
    """Whether the game can move by single frames, and the user has not said if it should."""
    settings = config.sections["game"]
    return getattr(settings, "nudges", False) is None and settings.repeat > 1


def _whole_actions(game: TapedGame) -> int:
    """Count those that are no nudges. They come first."""
    return game.actions - sum(name.endswith(NUDGE) for name in game.action_names)


def _rare_rewards(config: Config, spent: Spent) -> RandomRewards | None:
    """Play a little at random. None if rewards are common, or the game too slow for its minutes."""
    found, decisions = RandomRewards(0, 0, 0), 0
    with taping(assembly.build_game(config, "search/trial")) as game:
        rng = stream(config.run.seed, "search/trial")
        actor = RandomAgent(Settings(), (), _whole_actions(game), rng)
        while decisions < _TRIAL:
            before, decisions = found.frames, decisions + 1  # a game may crash as it starts
            with Rollout(game, actor) as rollout:
                for step in rollout:
                    count, best = found.rewards + (step.reward > 0), max(found.best, step.score)
                    found = RandomRewards(before + step.frames, count, best)
                    if count > RARE * _TRIAL or spent() > _TRIAL / LEAST_DECISIONS:
                        return None
                    if (decisions := decisions + 1) >= _TRIAL:
                        break
    return found


class _Teacher:
    """It searches in this process, so that the number of workers still changes only the speed."""

    def __init__(
        self, config: Config, game: TapedGame, scouts: Scouts, usual: RandomRewards, spent: Spent
    ) -> None:
        self._scouts, self._usual, self._spent = scouts, usual, spent
        self.frames = min(round(SHARE * (config.run.frames or 0)), MOST_DECISIONS * game.repeat)
        self._best: Visit | None = None
        rng, origin = stream(config.run.seed, "search"), Way(PLAY, config.run.seed, actions_of())
        planner = Planner(game.action_names, _whole_actions(game), rng)
        cells = Cells(game.actions, game.actions)
        self._search = Search(scouts, origin, cells, planner, rng, _score, self._hear)
        self._search.seeds = 1
        self.on_play: Callable[[], None] = lambda: None

    def _hear(self, outing: Outing, visits: list[Visit]) -> None:
        rewarded = [visit for visit in visits if _score(visit) > 0]
        self._best = max([*filter(None, [self._best]), *rewarded], key=_merit, default=None)
        self.on_play()

    def _within(self, share: float) -> Callable[[], bool]:
        last = min(self._scouts.frames + share * self.frames, self.frames)
        latest = min(self._spent() + share * SHARE, SHARE)

        def goes_on() -> bool:
            self.on_play()
            return self._scouts.frames < last and self._spent() < latest

        return goes_on

    def ways(self) -> list[Way]:
        """Find one that wins or else scores most, cut it down, and try it on other seeds."""
        search, may_play = self._search, self._within(_FINDING)

        def goes_on() -> bool:
            return may_play() and not (self._best and self._best.ending == "won")

        search.open(goes_on)
        search.explore(lambda: goes_on() and (search.decisions < _FIRST_LOOK or not self._best))
        if not self._best or self._is_luck(self._best):
            return []
        search.explore(goes_on)
        if _score(best := self._best) <= self._usual.best or self._is_luck(best):
            return []

        def test(outing: Outing, visits: list[Visit]) -> int | None:
            good = (v for v in visits if _merit(v)[:2] >= _merit(best)[:2] or v.ending == "won")
            return next((v.length for v in good if _score(v) > self._usual.best), None)

        shrinker = Shrinker(self._scouts, search.cells, test, self._within(_SHRINKING))
        ways, may_play = [shrinker.shrink(best.way)], self._within(1)
        for number in range(1, _SEEDS):
            if len(ways) < _MOST_WAYS and may_play():
                outing = self._on_seed(ways[0], number)
                if length := test(outing, search.cells.visits(outing)):
                    ways.append(outing.way.cut(length))
        return ways

    def _on_seed(self, way: Way, number: int) -> Outing:
        start = Way(PLAY, way.seed + number, actions_of())
        [outing] = self._scouts.play([Job(start, way.actions, detailed=False)])
        return outing

    def _is_luck(self, best: Visit) -> bool:
        """A way to rewards that lay there by chance teaches moves that are wrong on other seeds.

        A win must come again once. A lesser score comes more easily by chance, so it must on most.
        """
        missing = 1 if best.ending == "won" else _RETRIES // 2 + 1
        for number in range(1, _RETRIES + 1):
            seen = self._on_seed(best.way, number).seen
            missing -= bool(seen) and seen[-1].step.score > _LIKE * _score(best)
            if not missing:
                return False
        return True


def _score(visit: Visit) -> float:
    return visit.seen.step.score


def _merit(visit: Visit) -> tuple[bool, float, int]:
    return visit.ending == "won", _score(visit), -visit.length


def _found_ways(
    config: Config, usual: RandomRewards, spent: Spent, show: bool
) -> tuple[list[Way], int, bool]:
    """Give the ways, the frames that they took to find, and whether they have a nudge."""
    with (
        taping(assembly.build_game(config, "search")) as game,
        closing(Scouts({PLAY: config}, Inspection(lines=True), 1)) as scouts,
    ):
        teacher = _Teacher(config, game, scouts, usual, spent)
        with progress("searching", teacher.frames, "frames", show) as bar:
            teacher.on_play = lambda: bar.update(scouts.frames, scouts.frames)
            ways = teacher.ways()
        whole = _whole_actions(game)
        return ways, scouts.frames, any(action >= whole for way in ways for action in way.actions)


def _keep(ways: list[Way], config: Config, folder: RunFolder, to_beat: float, frames: int) -> None:
    """Store those that replay to a higher score, and a summary of a search of so many frames."""
    with taping(assembly.build_game(config, "search")) as game:
        built = copied(game.state())
        played = [Rollout(game, None, tape=way.tape(built)).finish() for way in ways]
        kept = [one for one in played if not one.crash and one.last.score > to_beat]
        for number, one in enumerate(kept, 1):
            path = folder.path / FOLDER / f"way-{number}{episodes.SUFFIX}"
            episodes.write(path, one.tape.state(), label_of(config, game, one.last.score))
    watched = 2 * sum(one.last.frames for one in kept)  # as demonstrations are played twice
    frames += sum(one.last.frames for one in played) + watched
    score = max((one.last.score for one in kept), default=None)
    write_json(
        folder.path / FOLDER / SUMMARY, {"frames": frames, "ways": len(kept), "score": score}
    )


def summary(folder: RunFolder) -> dict[str, Any] | None:
    """Give the `frames`, the number of `ways` and their best `score`, if the run has searched."""
    path = folder.path / FOLDER / SUMMARY
    return read_json(path) if path.exists() else None


def kept_ways(folder: RunFolder) -> list[Tape]:
    return [Tape.of(episodes.read(file)[0]) for file in episodes.files(folder.path / FOLDER)]


def in_words(folder: RunFolder) -> str:
    if not (found := summary(folder)):
        return ""
    spent = f"rewards are rare, so {found['frames']:,} of the frames went to a search"
    if not found["ways"]:
        return f"{spent}, which found no way worth following"
    return (
        f"{spent}. It found a way that scores {found['score']:g}, and every other episode of "
        "training starts along it"
    )
