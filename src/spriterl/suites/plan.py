"""A suite's runs, each with its folder and its checked config, and what they will cost."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.core.names import nearest
from spriterl.games.fingerprints import differences, listing
from spriterl.run import assembly
from spriterl.run.config import trust
from spriterl.run.config.config import Config, new_config, setting_keys, settings_of, stored_config
from spriterl.run.storage.folder import CONFIG, RunFolder
from spriterl.run.training import teaching
from spriterl.run.training.setup import settled
from spriterl.suites.definition import Suite
from spriterl.suites.folder import SuiteFolder
from spriterl.system.files import folder_name


class Planned(NamedTuple):
    name: str
    """The run's folder within the suite's: game/agent+key=value/seed-N."""
    config: Config


def installed(suite: Suite) -> tuple[Suite, list[str]]:
    """The suite without the games whose packages are missing, and a line for each package."""
    missing = defaultdict(list)
    for game in filter(suite.install.get, suite.games):
        config = new_config(suite.own[game], {"game": game, "agent": "random"})
        try:
            assembly.build_game(config, "train").close()
        except SpriterlError as error:
            missing[suite.install[game]].append((game, error))
    lines = [
        f"{', '.join(game for game, _ in failed)}, for want of `{command}` ({failed[0][1]})"
        for command, failed in missing.items()
    ]
    absent = {game for failed in missing.values() for game, _ in failed}
    if not (games := [game for game in suite.games if game not in absent]):
        raise SpriterlError(f"none of the suite's games can be made: {'; '.join(lines)}")
    return replace(suite, games=games), lines


def plan(suite: Suite, folder: SuiteFolder, trusted: bool) -> list[Planned]:
    """Every run, a seed at a time, so that a suite which is half done covers all its games.

    A setting reaches the games and agents that have it. One that none of them has is an error.
    """
    choices = [
        {key: value for choice in combination for key, value in choice.items()}
        for combination in product(*suite.sweeps)
    ]
    cases = list(product(suite.games, suite.agents, choices))
    known = [setting_keys(game, agent, suite.fixed | choice) for game, agent, choice in cases]
    anywhere = set().union(*known)
    for key in {*suite.fixed, *(key for choice in choices for key in choice)} - anywhere:
        raise SpriterlError(
            f"{key!r} is not a setting of any of the suite's agents or games; "
            f"did you mean {nearest(key, anywhere)!r}?"
        )
    configs: dict[str, Config] = {}
    for (game, agent, choice), keys in zip(cases, known, strict=True):
        own, fixed = (
            {key: value for key, value in layer.items() if key in keys}
            for layer in (choice, suite.fixed)
        )
        config = new_config(suite.own.get(game, {}), fixed, own, {"game": game, "agent": agent})
        if config.kind.is_users:
            with closing(assembly.build_game(config.pinned(), "train")) as built:
                config, _ = settled(config, built)
            if teaching.may_add_nudges(config):  # which would give its seeds different actions
                config = config.with_game({"nudges": False})
        trust.remember(config)
        values = config.settings()
        swept = "".join(f"+{key}={values[key]}" for key in sorted(own))
        name = f"{folder_name(game)}/{folder_name(agent + swept)}"
        given = {*suite.own.get(game, {}), *fixed, *own}
        configs[name] = _as_begun(config, given, folder, name, trusted)
    _check_that_they_build(list(configs.values()))
    return [
        Planned(f"{name}/seed-{seed}", replace(c, run=c.run.model_copy(update={"seed": seed})))
        for seed in suite.seeds
        for name, c in configs.items()
    ]


def _as_begun(
    config: Config, given: set[str], folder: SuiteFolder, name: str, trusted: bool
) -> Config:
    """A method's seeds all take the config of its first, though a release changes the defaults.

    That must agree with the keys that the suite has `given`, and be of the same game.
    """
    if not (first := min(folder.path.joinpath(name).glob(f"seed-*/{CONFIG}"), default=None)):
        return config
    document = RunFolder(first.parent).read_config()
    old, new = settings_of(document), config.settings()
    naming = ("game.name", "game.args", "agent.name", "agent.source")
    keys = given | {key for key in {*old, *new} if key.startswith(naming)}
    folder.refuse_changes(first.parent, *({k: v[k] for k in keys & v.keys()} for v in (old, new)))
    begun = stored_config(document, trusted)
    trust.require(begun.code(), trusted)
    if changed := differences(begun.fingerprint, config.fingerprint or {}):
        raise SpriterlError(
            f"{first.parent} was trained on another game, which differs in {listing(changed)}; "
            "put that back, or choose another output folder"
        )
    return replace(begun, run=config.run, fingerprint=begun.fingerprint or config.fingerprint)


def _check_that_they_build(configs: Sequence[Config]) -> None:
    """Some mistakes show only when the parts meet. One Atari game stands for all of them."""
    built, tried = {}, set()
    for config in configs:
        kind = config.game if config.kind.is_users else config.kind
        if kind not in built:
            built[kind] = assembly.build_game(config, "train")
            built[kind].close()  # an emulator may allow one game at a time
        key = kind, config.parts.get("encoder"), config.sections.get("encoder")
        if key not in tried:
            tried.add(key)
            assembly.build_encoder(config, built[kind])


def shard(runs: list[Planned], typed: str) -> list[Planned]:
    """Part I of N. Parts may be counted from 0 or from 1: part N is part 0."""
    match = re.fullmatch(r"(\d{1,9})\s*/\s*(\d{1,9})", typed.strip())
    if not match or not int(match[1]) <= int(match[2]) > 0:
        raise SpriterlError(f"--shard takes I/N with I from 1 to N, as in 3/10, not {typed!r}")
    index, count = int(match[1]), int(match[2])
    shuffled = sorted((run.name for run in runs), key=lambda name: zlib.crc32(name.encode()))
    own = set(shuffled[index % count :: count])  # shuffled, so that slow agents are spread out
    return [run for run in runs if run.name in own]


def estimate(runs: Sequence[Planned], drop: str | None) -> dict[str, float]:
    """Rough costs, from the catalogue's figures for each agent."""
    hours = disk = memory = 0.0
    for _, config in runs:
        row = config.row
        length = config.kind.episode_decisions
        decisions = (config.run.frames or 0) / config.sections["game"].repeat
        decisions += (config.run.episodes or 0) * length
        tests = config.sections["test"].episodes
        decisions += decisions / 10 if tests is None else tests * length
        hours += decisions / row["decisions"] / 12  # its default budget takes five minutes
        megabytes = row["megabytes"]
        memory = max(memory, megabytes["memory"])
        disk += 0.05 + decisions / length * 25e-6  # the curve, and the rows of episodes.csv
        if drop != "checkpoint":
            disk += megabytes["checkpoint"]
        if drop is None:
            disk += megabytes.get("replay", 0)
    return {"core_hours": hours, "memory_mb_per_worker": memory, "disk_mb": disk}
