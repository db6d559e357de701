"""Training against the bare emulator, on the same frames and in the same seconds.

A bare copy of each game repeats every action of the agent's, with nothing else around it. The two
take turns, so a machine whose speed drifts slows both alike. An agent that can use workers then
trains through the same frames again, on them.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from statistics import median
from time import perf_counter, process_time
from typing import Any

import numpy as np
from joblib import cpu_count

from spriterl.core.interfaces import Game, Outcome, View
from spriterl.core.settings import Count, PositiveCount, Settings
from spriterl.core.state import State, copied, nest, part
from spriterl.core.validation import validated
from spriterl.games.kinds import ATARI
from spriterl.games.wrapper import GameWrapper
from spriterl.run import assembly
from spriterl.run.calibration import fit
from spriterl.run.config.config import Config, new_config
from spriterl.run.training.builder import RunBuilder
from spriterl.run.training.game_copy import EpisodePart
from spriterl.run.training.pacing import checked_workers
from spriterl.run.training.pipeline import build_play
from spriterl.run.training.setup import settled
from spriterl.system.progress import Bar, progress

_TURN = 500  # frames
_PEER_SECONDS = 3


class _BenchSettings(Settings):
    """In frames. By default each is a thirtieth of the agent's default budget, or about 10 s."""

    warm_up: Count | None = None
    frames: PositiveCount | None = None


@dataclass
class _Tally:
    game: float = 0
    encoder: float = 0
    bare: float = 0
    frames: int = 0
    decisions: int = 0

    def timed(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            began = perf_counter()
            result = function(*arguments)
            vars(self)[name] += perf_counter() - began
            return result

        return call


class _Mirrored(GameWrapper):
    """A timed game, and a bare one that repeats its actions when it is told to."""

    def __init__(self, game: Game, bare: Game, tally: _Tally) -> None:
        super().__init__(game)
        self._bare, self._tally = bare, tally
        self._step, self._view = tally.timed("game", game.step), tally.timed("game", game.view)
        self._behind: list[int | None] = []  # None starts an episode

    def reset(self) -> int:
        self._behind.append(None)
        self._tally.frames += (frames := self._tally.timed("game", self.game.reset)())
        return frames

    def step(self, action: int) -> Outcome:
        self._behind.append(action)
        outcome = self._step(action)
        self._tally.frames += outcome.frames
        self._tally.decisions += 1
        return outcome

    def view(self, name: View) -> np.ndarray:
        return self._view(name)

    def catch_up(self) -> None:
        bare, began = self._bare, perf_counter()
        for action in self._behind:
            if action is None:
                bare.reset()
            else:
                bare.bare_step(action)
        self._tally.bare += perf_counter() - began
        self._behind.clear()

    def close(self) -> None:
        self.game.close()
        self._bare.close()


class _TimedBuilder(RunBuilder):
    def __init__(self, config: Config, tally: _Tally) -> None:
        parts = config.parts
        if encoder := parts.get("encoder"):
            timed = {
                n: tally.timed("encoder", getattr(encoder, n)) for n in ("observe", "features")
            }
            parts["encoder"] = type(encoder)(encoder.__name__, (encoder,), timed)
        super().__init__(replace(config, row=config.row | {"parts": parts}))
        self._tally, self.games = tally, list[_Mirrored]()

    def game(self, copy: int) -> Game:
        self.games.append(_Mirrored(super().game(copy), super().game(copy), self._tally))
        return self.games[-1]


def bench_games(
    names: Sequence[str],
    layers: Sequence[Mapping[str, Any]],
    frames: object,
    warm_up: object,
    workers: object,
    show: bool,
) -> dict[str, Any]:
    """Time one agent, given by layers of settings, on each game."""
    settings = validated(_BenchSettings, {"frames": frames, "warm_up": warm_up})
    count = checked_workers(workers) or cpu_count()
    configs = [new_config(*layers, {"game": name}).pinned() for name in names]
    rows = [_bench(config, settings, count, show) for config in configs]
    medians = {
        f"median_{key}": median(values)
        for key in ("ratio", "speed_up", "workers_ratio", "serial_share", "vector_ratio")
        if (values := [row[key] for row in rows if key in row])
    }
    run = {"agent": configs[0].agent, "protocol": configs[0].run.protocol}
    return run | {"seed": configs[0].run.seed, "workers": count, **medians, "games": rows}


def _bench(config: Config, settings: _BenchSettings, workers: int, show: bool) -> dict[str, Any]:
    """Train through the warm-up, and then time the next `frames`."""
    with closing(assembly.build_game(config, "train")) as game:
        config, _ = settled(config, game)
    tally, repeat = _Tally(), config.sections["game"].repeat
    share, builder = config.row["decisions"] * repeat // 30, _TimedBuilder(config, tally)
    agent = assembly.build_agent(builder.config, game := builder.game(0))
    fit(config, agent, show)
    warm_up = max(share if settings.warm_up is None else settings.warm_up, agent.warm_up * repeat)
    frames, shared = settings.frames or share, config.copies > 1 and workers > 1
    total = warm_up + (2 * frames if shared else frames)
    with progress(config.game, total, "frames", show) as bar:
        with (
            closing(build_play(builder, game, agent)) as play,
            closing(play.episode_parts()) as episode_parts,
        ):
            warmed, _ = _train(config, episode_parts, max(warm_up, 1), builder.games, bar, 0)
            state = copied(nest(play=play.state(), agent=agent.state())) if shared else {}
            vars(tally).update(vars(_Tally()))
            counted, seconds = _train(config, episode_parts, frames, builder.games, bar, warmed)
        per_decision = {
            "emulator_us": tally.bare,
            "encoder_us": tally.encoder,
            "learner_us": seconds - tally.game - tally.encoder,
            "other_us": tally.game - tally.bare,
        }
        speed, bare_speed = tally.frames / seconds, tally.frames / tally.bare
        row = {
            "game": config.game,
            "ratio": speed / bare_speed,
            "frames_per_second": speed,
            "emulator_frames_per_second": bare_speed,
            **{name: 1e6 * spent / tally.decisions for name, spent in per_decision.items()},
            "peak_memory_mb": _peak_memory_mb(),
            "warm_up_frames": warmed,
            "frames": counted,
        }
        if shared:
            faster, serial = _on_workers(config, state, workers, frames, bar, warmed + counted)
            row |= {"speed_up": faster / speed, "workers_ratio": faster / bare_speed}
            row |= {"workers_frames_per_second": faster, "serial_share": serial * speed}
    if shared and config.kind is ATARI:
        row["vector_ratio"] = _vector_speed(config, workers) / bare_speed
    return row


def _train(
    config: Config,
    episode_parts: Iterator[EpisodePart],
    frames: int,
    mirrored: Sequence[_Mirrored],
    bar: Bar,
    before: int,
) -> tuple[int, float]:
    """The frames and seconds of training to `frames`; with one copy, to an episode's end."""
    counted, turn, seconds, began = 0, 0, 0.0, perf_counter()
    while True:
        played = next(episode_parts)
        counted += played.frames
        done = counted >= frames and (played.over or config.copies > 1)
        if done or counted >= turn + _TURN:
            seconds += perf_counter() - began
            for game in mirrored:
                game.catch_up()
            bar.update(before + counted, before + counted)
            turn, began = counted, perf_counter()
        if done:
            return counted, seconds


def _on_workers(
    config: Config, state: State, workers: int, frames: int, bar: Bar, before: int
) -> tuple[float, float]:
    """Frames a second, and the seconds a frame for which this process is busy."""
    builder = RunBuilder(config)
    agent = assembly.build_agent(config, game := builder.game(0))
    agent.restore(part(state, "agent"))
    with closing(build_play(builder, game, agent)) as play:
        play.restore(part(state, "play"))
        play.spread(workers)
        episode_parts = play.episode_parts()
        _train(
            config, episode_parts, agent.warm_up * game.repeat // 4, (), bar, before
        )  # kernels load
        busy = process_time()
        counted, seconds = _train(config, episode_parts, frames, (), bar, before)
        return counted / seconds, (process_time() - busy) / counted


def _vector_speed(config: Config, threads: int) -> float:
    """The frames a second of ale-py's own vector environment, under random actions."""
    from ale_py.vector_env import AtariVectorEnv

    game, rng = config.sections["game"], np.random.default_rng(config.run.seed)
    plain: dict[str, Any] = {
        "stack_num": 1,
        "maxpool": False,
        "noop_max": 0,
        "use_fire_reset": False,
    }
    plain |= {"repeat_action_probability": game.sticky, "full_action_space": game.actions == "all"}
    envs = AtariVectorEnv(
        game.name, game.copies, num_threads=threads, frameskip=game.repeat, **plain
    )
    envs.reset(seed=0)
    actions = len(envs.ale.get_action_set())
    steps, began = 0, perf_counter()
    while (seconds := perf_counter() - began) < _PEER_SECONDS:
        envs.step(rng.integers(actions, size=game.copies))
        steps += 1
    return steps * game.copies * game.repeat / seconds


def _peak_memory_mb() -> float | None:
    """The most that this process has held so far."""
    if sys.platform == "win32":
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6
