"""The distance between an agent's Q and OPT's (Chen, Yuan and Li, 2019, section IV-B)."""

from contextlib import closing
from typing import Any

import numpy as np

from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import Agent, Game
from spriterl.core.seeding import stream
from spriterl.core.validation import checked_count
from spriterl.rl.policy import Sight
from spriterl.run import assembly
from spriterl.run.config import catalogue
from spriterl.run.config.config import Config
from spriterl.run.rollout import episode
from spriterl.run.storage.folder import RunFolder
from spriterl.run.stored_run import StoredRun
from spriterl.system.progress import progress

_PICTURE_ONLY = {"interference", "blur"}


def q_distance(run: StoredRun, opt_run: StoredRun, episodes: object, show: bool) -> dict[str, Any]:
    """Compare the two runs' values of every action, in the states that `opt` meets in play."""
    count = checked_count("episodes", episodes)
    config, opt_config = run.playable_config(), opt_run.config()
    _check(config, opt_config, opt_run.folder)
    with closing(assembly.build_game(config, "distance")) as game:
        agents = [run.trained_agent(config, game)[0], opt_run.trained_agent(opt_config, game)[0]]
        rows = _values(game, agents, config.run.seed, count, show)
    values, opt_values = np.array(rows, float).swapaxes(0, 1)
    return {
        "game": config.game,
        "agent": config.agent,
        "states": len(rows),
        "distance": np.abs(values - opt_values).mean(),
        "constant_distance": np.abs(np.median(opt_values) - opt_values).mean(),
        "same_action": (values.argmax(1) == opt_values.argmax(1)).mean(),
    }


def _values(
    game: Game, agents: list[Agent], seed: int, count: int, show: bool
) -> list[list[np.ndarray]]:
    """Each agent's Q in each state that the last of them meets."""
    joins = [(a.encoder, a.learner) for a in agents if a.encoder and a.learner]
    player = agents[1].player(stream(seed, "distance/actions"))
    rows = []
    with progress("comparing", count, "episodes", show) as bar:
        for done in range(count):
            sights = [(Sight(encoder.fork()), learner) for encoder, learner in joins]
            for _ in episode(game, player):
                rows.append([q.values(s.see(game.view(s.encoder.view))) for s, q in sights])
            bar.update(done + 1, len(rows))
    return rows


def _check(config: Config, opt: Config, opt_folder: RunFolder) -> None:
    if opt.agent != "opt":
        raise SpriterlError(
            f"{opt_folder.path} is a run of {opt.agent}; OPT_DIR must be one of opt"
        )
    deep = list(filter(catalogue.is_deep, catalogue.agents()))
    if config.agent not in deep:
        raise SpriterlError(f"{config.agent} has no Q-network; these have: {', '.join(deep)}")
    ours, theirs = (
        {f"game.{k}": v for k, v in c.sections["game"] if k not in _PICTURE_ONLY}
        | {"learner.gamma": c.sections["learner"].gamma}
        for c in (config, opt)
    )
    for key in ("game.name", *theirs):
        if ours.get(key) != theirs[key]:
            raise SpriterlError(f"the runs differ in {key}, so their values cannot be compared")
