"""A run's config: every effective setting, checked.

Later layers win: the classes' defaults, the agent's row, the protocol, its preset, the user.
"""

import platform
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from spriterl.core.errors import SpriterlError
from spriterl.core.names import choose, nearest
from spriterl.core.parallel import ParallelAgent
from spriterl.core.settings import Count, GameSettings, PositiveCount, Settings
from spriterl.core.validation import keys, validated
from spriterl.games import kinds
from spriterl.games.screen_score.settings import is_screen
from spriterl.run.config import catalogue
from spriterl.run.config.overrides import dotted
from spriterl.run.config.own_agents import agent_name, stored_agent

BUDGET = ("frames", "episodes")
_CATALOGUE_KEYS = ("agent.name", "agent.revision", "agent.source", "encoder.name", "learner.name")
_GYM_EPISODE = 200  # steps; a guess, where a budget is in episodes
_LIBRARIES = ("spriterl", "ale-py", "gymnasium", "numba", "numpy", "scikit-learn", "torch")


class RunSettings(Settings):
    """The keys that have no section. One of `frames` and `episodes` is the budget."""

    protocol: str | None = None
    preset: str | None = None
    seed: int = Field(0, ge=0, le=2**63 - 1)
    frames: PositiveCount | None = None
    episodes: PositiveCount | None = None
    demos: str | None = None
    search: Literal["auto", "off"] = "auto"
    """Whether training may search a user's game for its rare rewards."""
    start: str | None = None
    """The run folder or the bot whose agent this run began with."""
    origin: str | None = None
    """In words, what that agent had been trained on."""


class TestSettings(Settings):
    episodes: Count | None = None
    """Played after training, without learning. With None, their number goes by the run's frames."""


class CheckpointSettings(Settings):
    seconds: float = Field(60.0, ge=0, le=1e300)


class LogSettings(Settings):
    tensorboard: bool = False


@dataclass(frozen=True)
class Config:
    game: str
    agent: str
    run: RunSettings
    sections: dict[str, Any]
    """The settings of game, agent, encoder, learner, test, checkpoint and log."""
    joins: dict[str, str]
    """The names of an encoder and a learner that take the place of the agent's own."""
    row: dict[str, Any]
    """The catalogue's row with those joins, and with the run's revision."""
    env: Any = None
    """A user's environment or its factory, which no file can hold."""
    snapshot: Any = None
    """A script's files, as they stood when the command began."""
    fingerprint: dict[str, str] | None = None
    """The fingerprint of the game that the run holds. Runs of formats 1 and 2 have none."""
    differences: tuple[str, ...] = ()
    """Where a run's agent plays a changed game: the parts of the fingerprint that have changed."""

    @property
    def kind(self) -> kinds.Kind:
        return kinds.kind_of(self.game)

    @property
    def has_own_agent(self) -> bool:
        """Whether its agent or its encoder is a user's."""
        return any(not isinstance(part, str) for part in self.row["parts"].values())

    @property
    def parts(self) -> dict[str, Any]:
        return catalogue.parts(self.agent, self.row)

    @property
    def copies(self) -> int:
        return self.sections["game"].copies

    @property
    def budget(self) -> tuple[str, int]:
        """The unit and the count."""
        run = self.run
        return ("frames", run.frames) if run.frames else ("episodes", run.episodes or 0)

    @property
    def strict(self) -> bool:
        """Whether the budget covers all play before the test."""
        protocol = catalogue.protocols().get(self.run.protocol or "", {})
        return bool(self.run.frames and protocol.get("strict"))

    def document(self) -> dict[str, Any]:
        """What `config.json` holds."""
        sections = {name: part.model_dump(mode="json") for name, part in self.sections.items()}
        source = {"source": self.row["source"]} if self.row.get("source") else {}
        sections["agent"] = {"revision": self.row["revision"], **source, **sections["agent"]}
        for section, name in {"agent": self.agent, **self.joins}.items():
            sections[section] = {"name": name, **sections[section]}
        facts = {"versions": _versions(), "fingerprint": self.fingerprint}
        return {**self.run.model_dump(), **sections, **facts}

    def settings(self) -> dict[str, Any]:
        """Every setting, by dotted key."""
        return settings_of(self.document())

    def with_budget(self, frames: object, episodes: object) -> Self:
        budget = _layer({"frames": frames, "episodes": episodes})
        return replace(self, run=validated(RunSettings, self.run.model_dump() | budget))

    def with_env(self, env: Any) -> Self:
        if env is not None and not self.kind.runs_here:
            raise SpriterlError(f"{self.game} takes no env")
        return replace(self, env=env)

    def pinned(self) -> Self:
        """All games that are built from the result have the game's files as they are now."""
        return replace(self, snapshot=self.kind.snapshot(self.sections["game"]))

    def code(self) -> list[str]:
        """In words, the code that its game's name and settings would run."""
        return self.kind.code(self.sections["game"]) if self.env is None else []

    def with_game(self, values: Mapping[str, Any]) -> Self:
        old = self.sections["game"]
        game = validated(type(old), old.model_dump() | dict(values), "game")
        return replace(self, sections=self.sections | {"game": game})

    def changed(self) -> dict[str, Any]:
        """What a score was not got under: the protocol's values, or else the game's defaults."""
        own, game = self.settings(), self.sections["game"]
        if self.run.protocol:
            return {key: own[key] for key in self.off_protocol()}
        training = {*GameSettings.model_fields, *game.unremarkable, "palette", "shrink", "digits"}
        return dotted(
            {"game": game.model_dump(mode="json", exclude_defaults=True, exclude=training)}
        )

    def off_protocol(self) -> list[str]:
        """The keys whose values are not the protocol's. The budget is not counted."""
        return [*catalogue.departures(self.run.protocol, self.settings())]

    def off_published(self) -> list[str]:
        """The keys that differ both from the protocol and from the agent's published runs."""
        own, published = self.settings(), _published(self.row, self.run.protocol)
        return [key for key in self.off_protocol() if own[key] != published.get(key)]


def new_config(*layers: Mapping[str, Any], decisions: int | None = None) -> Config:
    """The config that the user's layers of settings ask for. A value of None is not given.

    `decisions` is a budget that takes the place of any other.
    """
    given: dict[str, Any] = {}
    for layer in map(_layer, layers):
        names = {kinds.game_name(one["game.name"]) for one in (given, layer) if "game.name" in one}
        if len(names) > 1:
            raise SpriterlError(f"the game is named twice, as {' and as '.join(sorted(names))}")
        given |= layer
    game = kinds.game_name(given.pop("game.name"))
    agent = agent_name(given.pop("agent.name", catalogue.DEFAULT_AGENT))
    row = _row(agent, given)
    if row["revision"] != (newest := catalogue.row(agent)["revision"]):
        raise SpriterlError(f"agent.revision is a label, and a new run of {agent} takes {newest}")
    if "demos" in given:
        given["demos"] = str(Path(str(given["demos"])).expanduser().resolve())
    values = dotted(row.get("settings", {})) | _protocol(given.pop("protocol", None), game)
    values |= _published(row, values.get("protocol"))
    if "preset" in given:
        if "presets" not in row:
            raise SpriterlError(f"the agent {agent!r} has no presets")
        given["preset"] = choose("preset", given["preset"], row["presets"])
        values |= dotted(row["presets"][given["preset"]])
    config = _checked(game, agent, values | given)
    if decisions or not (config.run.frames or config.run.episodes):
        frames = (decisions or row["decisions"]) * config.sections["game"].repeat
        config, given = config.with_budget(frames, None), given | _layer({"frames": frames})
    if not (config.kind.is_users or config.strict):
        return config
    return _checked(game, agent, config.settings() | _schedules(config) | given)


def _schedules(config: Config) -> dict[str, int]:
    """A user's game may be small, so a short budget shortens fitting and exploring."""
    frames = config.run.frames or (config.run.episodes or 0) * _GYM_EPISODE
    limits = {
        "encoder.fit_frames": max(frames // 25, 500),
        "agent.epsilon_decisions": frames // 5 // config.sections["game"].repeat,
    }
    if config.strict:
        limits = {"encoder.fit_frames": frames // 5}
    own = config.settings()
    return {key: min(own[key], limit) for key, limit in limits.items() if key in own}


def _published(row: Mapping[str, Any], protocol: str | None) -> dict[str, Any]:
    """An agent's own budget or settings under a protocol."""
    return dict(row.get("budgets", {}).get(protocol, {}))


def _row(agent: str, values: Mapping[str, Any]) -> dict[str, Any]:
    return catalogue.row(agent, values.get("agent.revision"), **_joins(values))


def _joins(values: Mapping[str, Any]) -> dict[str, str]:
    choices: dict[str, Iterable[str]] = {
        "encoder": catalogue.all_encoders(),
        "learner": catalogue.learners(),
    }
    return {s: choose(s, values[f"{s}.name"], choices[s]) for s in choices if f"{s}.name" in values}


def settings_of(document: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a `config.json`, by dotted key."""
    return dotted({k: v for k, v in document.items() if k not in ("versions", "fingerprint")})


def stored_config(document: Mapping[str, Any], trusted: bool) -> Config:
    """The config of a run, from its `config.json` alone. It may import the run's own agent."""
    values, fingerprint = settings_of(document), document.get("fingerprint")
    if not isinstance(fingerprint, dict | None):
        raise SpriterlError("its fingerprint should be a table, or null")
    game = kinds.game_name(values.pop("game.name", None))
    agent = stored_agent(values.pop("agent.name", None), values.get("agent.source"), trusted)
    config = replace(_checked(game, agent, values), fingerprint=fingerprint)
    if (config.run.frames is None) == (config.run.episodes is None):
        raise SpriterlError("exactly one of frames and episodes should be set")
    if config.run.protocol not in _allowed_protocols(game):
        raise SpriterlError(f"{config.run.protocol!r} is not a protocol of {game}")
    return config


def agent_config(document: Mapping[str, Any]) -> Config:
    """Only what builds a run's agent. It imports no game, and no file that the document names."""
    values = settings_of(document)
    row = _row(agent := stored_agent(values["agent.name"], None, trusted=False), values)
    sections = {}
    for section, cls in catalogue.parts(agent, row).items():
        own = {
            k: v for k, v in document[section].items() if f"{section}.{k}" not in _CATALOGUE_KEYS
        }
        sections[section] = validated(cls.Settings, own, section)
    run = validated(RunSettings, {"seed": values["seed"]})
    return Config(values["game.name"], agent, run, sections, _joins(values), row)


def _layer(values: Mapping[str, Any]) -> dict[str, Any]:
    """One source of settings. A budget of either kind replaces those of earlier layers."""
    layer = {key: value for key, value in dotted(values).items() if value is not None}
    for name in ("game", "agent", "encoder", "learner"):
        if name in layer:
            layer[f"{name}.name"] = layer.pop(name)
    if all(key in layer for key in BUDGET):
        raise SpriterlError("give the budget as frames or as episodes, not both")
    return dict.fromkeys(BUDGET) | layer if any(key in layer for key in BUDGET) else layer


def _protocol(typed: object, game: str) -> dict[str, Any]:
    name = choose("protocol", typed or catalogue.DEFAULT_PROTOCOL, catalogue.protocols())
    if name in catalogue.protocols_of(game):
        values = dotted(catalogue.protocols()[name])
        return {k: v for k, v in values.items() if "." in k or k in BUDGET} | {"protocol": name}
    if catalogue.protocols()[name].get("prefix"):
        raise SpriterlError(f"the protocol {name} is for Gymnasium games, and not for {game}")
    if typed:
        warnings.warn(f"{name} is a protocol for Atari, so it is not used on {game}", stacklevel=1)
    return {}


def _allowed_protocols(game: str) -> list[str | None]:
    """An Atari game is always played under a protocol."""
    return [*catalogue.protocols_of(game), *([] if kinds.kind_of(game).has_protocols else [None])]


def setting_keys(game: str, agent: str, values: Mapping[str, Any]) -> set[str]:
    """The dotted keys that mean something to this pair, given the joins and keys in `values`.

    A Gymnasium game takes any `game.args.NAME`. It is also handed a `game.NAME` that no kind of
    game has, which it refuses with that advice.
    """
    others = {f"game.{key}" for k in kinds.KINDS for key in keys(k.game_class.Settings)}
    bare_arguments = values.keys() - others
    joinable = "encoder" in catalogue.agents()[agent]["parts"]
    row = _row(agent, values) if joinable else catalogue.row(agent)
    arguments = [key for key in values if key.startswith("game.args.") or key in bare_arguments]
    known = {*_places(_models(game, agent, row), arguments), "agent.revision"}
    known |= {"encoder.name", "learner.name"} if joinable else set()
    used = {"protocol": _takes_protocol(game, values), "preset": _takes_preset(agent, values)}
    used["game.copies"] = _takes_copies(agent, row)
    used["game.score"] = _takes_score(game, values)
    return {key for key in known if used.get(key, True)}


def _takes_protocol(game: str, values: Mapping[str, Any]) -> bool:
    """Another kind's protocol passes it by. A name that none has is refused later."""
    named = str(values.get("protocol")).strip().lower()
    own = catalogue.protocols_of(game)
    return named in own if named in catalogue.protocols() else bool(own)


def _takes_preset(agent: str, values: Mapping[str, Any]) -> bool:
    """Another agent's preset passes it by. A name that none has is refused later."""
    named = str(values.get("preset")).strip().lower()
    presets = {name: row.get("presets", {}) for name, row in catalogue.agents().items()}
    owners = [name for name in presets if named in presets[name]]
    return agent in owners if owners else bool(presets[agent])


def _takes_score(game: str, values: Mapping[str, Any]) -> bool:
    """An expression passes by the games whose score can only be read from the screen."""
    settings, score = kinds.kind_of(game).game_class.Settings, values.get("game.score", "screen")
    return is_screen(str(score)) or getattr(settings, "takes_expressions", False)


def _takes_copies(agent: str, row: dict[str, Any]) -> bool:
    return issubclass(catalogue.parts(agent, row)["agent"], ParallelAgent)


def _models(game: str, agent: str, row: dict[str, Any]) -> dict[str, type[Settings]]:
    classes = {"game": kinds.kind_of(game).game_class, **catalogue.parts(agent, row)}
    return {
        "": RunSettings,
        **{section: cls.Settings for section, cls in classes.items()},
        "test": TestSettings,
        "checkpoint": CheckpointSettings,
        "log": LogSettings,
    }


def _places(
    models: Mapping[str, type[Settings]], given: Iterable[str]
) -> dict[str, tuple[str, str]]:
    """Each dotted key's section and name. A Gymnasium game takes any that are `given`."""
    places = {f"{s}.{key}".lstrip("."): (s, key) for s in models for key in keys(models[s])}
    if models["game"].model_config["extra"] == "allow":
        places |= {key: ("game", key[5:]) for key in given if key.startswith("game.")}
    return places


def _checked(game: str, agent: str, values: Mapping[str, Any]) -> Config:
    joins, row = _joins(values), _row(agent, values)
    models = _models(game, agent, row)
    values = {key: value for key, value in values.items() if key not in _CATALOGUE_KEYS}
    known = _places(models, values)
    split: dict[str, dict[str, Any]] = {section: {} for section in models}
    for key, value in {**values, "game.name": game}.items():
        if key not in known:
            namesakes = [k for k, (_, name) in known.items() if name == key.rpartition(".")[2]]
            raise SpriterlError(
                f"{key!r} is not a setting of {agent} on {game}; "
                f"did you mean {nearest(key, namesakes or known)!r}?"
            )
        split[known[key][0]][known[key][1]] = value
    run = validated(RunSettings, split.pop(""))
    sections: dict[str, Any] = {s: validated(models[s], split[s], s) for s in split}
    if sections["game"].copies > 1 and not _takes_copies(agent, row):
        raise SpriterlError(
            f"game.copies = {sections['game'].copies}: {agent} learns as it plays one game; "
            "sprite takes several, and so does learner.name=network"
        )
    return Config(game, row.get("name", agent), run, sections, joins, row)


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            continue
    return versions
