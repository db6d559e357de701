"""All that the released docs show is still there. `public_surface.json` holds it.

Additions are free. At a release, `python tests/test_public_surface.py` writes that file anew.
"""

import dataclasses
import inspect
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
import typer
from command_line import document

import spriterl
from spriterl.cli.main import app
from spriterl.games.battle_city import game as battle_city
from spriterl.run.config.config import new_config

RELEASED = Path(__file__).with_name("public_surface.json")
CATCH = "gym:toy_games:Catch-v0"
SCRIPT = f"pygame:{Path(__file__).with_name('toy_script.py')}"


def arguments(name, function):
    """An argument's place counts unless it is keyword-only, and so does its default."""
    yield name
    for place, given in enumerate(inspect.signature(function).parameters.values()):
        where = "" if given.kind == given.KEYWORD_ONLY else f"{place}:"
        default = "" if given.default is given.empty else f"={given.default!r}"
        yield f"{name}({where}{given.name}{default})"


def members(name, cls):
    for member in dir(cls):
        if not member.startswith("_"):
            own = inspect.isroutine(value := getattr(cls, member))
            own = own and (getattr(value, "__module__", None) or "").startswith("spriterl")
            yield from arguments(f"{name}.{member}", value) if own else [f"{name}.{member}"]


def names(place):
    run = spriterl.train("pong", "random", episodes=1, out=place / "pong", progress=False)
    modules = {"": spriterl, "parts.": spriterl.parts, "wrappers.": spriterl.wrappers}
    for prefix, module in modules.items():
        for name in module.__all__:
            value = getattr(module, name)
            if name in ("ObjectFinder", "Run", "SpriterlError", "parts", "wrappers"):
                yield name  # users never call these
            else:
                yield from arguments(prefix + name, value)
    yield from (f"Run.{field.name}" for field in dataclasses.fields(run))
    yield from members("ObjectFinder", spriterl.ObjectFinder)
    for base in (spriterl.parts.Agent, spriterl.parts.Encoder):
        hooks = {
            "act",
            "encode",
            "finish",
            "fit",
            "fit_frames",
            "reset",
            "restore",
            "state",
            "view",
        }
        yield from (f"parts.{base.__name__}.{hook}" for hook in hooks & set(dir(base)))
    yield from members("load()", type(spriterl.load(run.out)))
    yield from members("make_encoder()", type(spriterl.make_encoder("basic")))
    frames = np.zeros((20, 160, 160), np.uint8)
    for time, frame in enumerate(frames):
        frame[50:58, 7 * time : 7 * time + 8] = 40
    (found,) = spriterl.ObjectFinder.fit(frames).find(frames[0])
    yield from (f"find()[{place}].{field}" for place, field in enumerate(found._fields))
    yield from (f"battle_city.game.KINDS[{n}]={kind}" for n, kind in enumerate(battle_city.KINDS))


def flags(place):
    for name, command in typer.main.get_command(app).commands.items():
        for place, given in enumerate(command.params):
            options = [option for option in given.opts if option.startswith("-")]
            yield from (f"{name} {option}" for option in options or [f"argument {place}"])
    for what in ("agents", "protocols", "suites"):
        yield from (f"list {what}: {row['name']}" for row in document("list", what))


def settings(place):
    games = {"pong": "pong", "battle-city": "battle-city", "gym": CATCH, "pygame": SCRIPT}
    for kind, game in games.items():
        keys = new_config({"game": game, "agent": "random"}).settings()
        yield from (f"{kind}: {key}" for key in keys)
    for agent in (row["name"] for row in document("list", "agents")):
        keys = new_config({"game": "battle-city", "agent": agent}).settings()
        yield from (f"{agent}: {k}" for k in keys if k.startswith(("agent", "encoder", "learner")))


def keys(name, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{name}.{key}"
            yield from keys(f"{name}.{key}", inner)
    elif isinstance(value, list) and value:
        yield from keys(f"{name}[]", value[0])


def documents(place):
    run, suite, short = place / "run", place / "suite", ["--set=game.max_frames=100"]
    (place / "suite.toml").write_text('games = ["asterix"]\nagents = ["random"]\nepisodes = 1')
    deep = ["battle-city", "--agent=opt", "--episodes=1", "--set=learner.filters=4,4,4,4"]
    capped = {"game.max_frames": 100}
    recorded = spriterl.record("freeway", place / "demos", policy=lambda _: 1, settings=capped)
    yield from keys("record", recorded)
    commands = {
        "train": ["train", "asterix", "--agent=random", "--episodes=1", *short, "--out", run],
        "check": ["check", CATCH, "--set=encoder.fit_frames=20", "--out", place / "check.gif"],
        "resume": ["resume", run],
        "eval": ["eval", run, "--episodes=1"],
        "watch": ["watch", run, "--seconds=1"],
        "explain": ["explain", run],
        "export": ["export", run, "--out", place / "run.bot"],
        "replay": ["replay", recorded["episodes"][0]["file"]],
        "objects": ["objects", place / "run" / "play.gif", "--out", place / "objects"],
        "bench": ["bench", "pong", "--agent=random", "--frames=1", "--warm-up=1", *short],
        "dry-run": ["suite", place / "suite.toml", "--out", suite, "--dry-run"],
        "suite": ["suite", place / "suite.toml", "--out", suite],
        "status": ["status", suite],
        "report": ["report", suite, "--out", place / "report"],
        "train-opt": ["train", *deep, "--out", place / "opt"],
        "distance": ["distance", place / "opt", place / "opt", "--episodes=1"],
        **{f"list-{w}": ["list", w] for w in ("games", "agents", "protocols", "suites")},
    }
    for name, words in commands.items():
        yield from keys(name, document(*words))
    for file in ("result.json", "config.json"):
        yield from keys(file, json.loads((run / file).read_text()) | {"versions": None})


PARTS = {part.__name__: part for part in (names, flags, settings, documents)}


@pytest.mark.parametrize("part", PARTS)
def test_all_that_was_released_is_still_there(part, tmp_path):
    released = json.loads(RELEASED.read_text())[part]
    assert len(released) > 50
    assert sorted(set(released) - set(PARTS[part](tmp_path))) == []


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        surface = {name: sorted(set(part(Path(folder)))) for name, part in PARTS.items()}
    pages = "".join(page.read_text("utf-8") for page in RELEASED.parents[1].glob("docs/*.md"))
    shown = set(re.findall(r"\w+", " ".join(re.findall(r"`+([^`]+)`+", pages))))
    surface["settings"] = [key for key in surface["settings"] if re.split("[ .]", key)[-1] in shown]
    RELEASED.write_text(json.dumps(surface, indent=0) + "\n")
