"""Training against the bare emulator, on the same frames and in the same seconds.

A twin of the game repeats every action of the agent's, with nothing else around it. The two take
turns, so a machine whose speed drifts slows both alike.
"""

import sys
from collections.abc import Mapping, Sequence
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from spriterl.config import assembly, catalogue
from spriterl.config.config import Config, new_config
from spriterl.core.protocols import Actor, Encoder, Features, Game
from spriterl.core.settings import Count, PositiveCount, Settings
from spriterl.core.validation import validated
from spriterl.training.loop import episode
from spriterl.training.progress import progress

_TURN = 100  # decisions


class _BenchSettings(Settings):
    """In frames. By default each is a thirtieth of the agent's default budget, or about 10 s."""

    warm_up: Count | None = None
    frames: PositiveCount | None = None


class _TimedEncoder:
    def __init__(self) -> None:
        self.seconds = 0.0

    def around(self, encoder: Encoder) -> "_TimedEncoder":
        self._encoder = encoder
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self._encoder, name)

    def observe(self, view: np.ndarray) -> np.ndarray:
        self.seconds -= perf_counter()
        record = self._encoder.observe(view)
        self.seconds += perf_counter()
        return record

    def features(self, records: Sequence[np.ndarray]) -> Features:
        self.seconds -= perf_counter()
        features = self._encoder.features(records)
        self.seconds += perf_counter()
        return features


class _TimedActor:
    def __init__(self, actor: Actor) -> None:
        self._actor = actor
        self.view, self.reset = actor.view, actor.reset
        self.seconds = 0.0

    def act(self, view: np.ndarray, reward: float) -> int:
        self.seconds -= perf_counter()
        action = self._actor.act(view, reward)
        self.seconds += perf_counter()
        return action

    def finish(self, view: np.ndarray, reward: float, terminated: bool) -> None:
        self.seconds -= perf_counter()
        self._actor.finish(view, reward, terminated)
        self.seconds += perf_counter()


def bench_games(
    games: Sequence[str],
    layers: Sequence[Mapping[str, Any]],
    frames: object,
    warm_up: object,
    show: bool,
) -> dict[str, Any]:
    """Time one agent, given by layers of settings, on each game."""
    settings = validated(_BenchSettings, {"frames": frames, "warm_up": warm_up})
    configs = [new_config(*layers, {"game": game}) for game in games]
    rows = [_bench(config, settings, show) for config in configs]
    return {
        "agent": configs[0].agent,
        "protocol": configs[0].run.protocol,
        "seed": configs[0].run.seed,
        "median_ratio": median(row["ratio"] for row in rows),
        "games": rows,
    }


def _bench(config: Config, settings: _BenchSettings, show: bool) -> dict[str, Any]:
    """Train through the warm-up, then time whole episodes until `frames` are reached."""
    repeat = config.sections["game"].repeat
    share = catalogue.agents()[config.agent]["decisions"] * repeat // 30
    warm_up = share if settings.warm_up is None else settings.warm_up
    game, twin = assembly.build_game(config, "train"), assembly.build_game(config, "train")
    encoder = _TimedEncoder()
    agent = assembly.build_agent(config, game, encoder.around)
    assembly.fit(config, agent, show)
    warm_up = max(warm_up, agent.warm_up * repeat, 1)
    total = warm_up + (settings.frames or share)
    warmed = frames = decisions = 0
    training = bare = 0.0
    with progress(config.game, total, "frames", show) as bar:
        while warmed < warm_up:
            for moment in episode(game, agent):
                bar.update(min(warmed + moment.frames, warm_up), warmed + moment.frames)
            warmed += moment.frames
        twin.restore(game.state())
        actor, encoder.seconds = _TimedActor(agent), 0.0
        while warm_up + frames < total:
            moments = episode(game, actor)
            while True:
                began = perf_counter()
                turn = [moment for _, moment in zip(range(_TURN), moments, strict=False)]
                training += perf_counter() - began
                if not turn:
                    break
                bare += _repeat(twin, [moment.action for moment in turn])
                decisions += sum(moment.action is not None for moment in turn)
                played = turn[-1].frames
                bar.update(warm_up + frames + played, warmed + frames + played)
            frames += played
    per_decision = {
        "emulator_us": bare,
        "encoder_us": encoder.seconds,
        "learner_us": actor.seconds - encoder.seconds,
        "other_us": training - actor.seconds - bare,
    }
    return {
        "game": config.game,
        "ratio": bare / training,
        "frames_per_second": frames / training,
        "emulator_frames_per_second": frames / bare,
        **{name: 1e6 * seconds / decisions for name, seconds in per_decision.items()},
        "peak_memory_mb": _peak_memory_mb(),
        "warm_up_frames": warmed,
        "frames": frames,
    }


def _repeat(twin: Game, actions: list[int | None]) -> float:
    """The seconds that the bare game takes for these actions. None starts an episode."""
    began = perf_counter()
    for action in actions:
        if action is None:
            twin.reset()
        else:
            twin.bare_step(action)
    return perf_counter() - began


def _peak_memory_mb() -> float | None:
    """The most that this process has held so far."""
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
