"""Store small runs for `tests/stored_runs`: `python scripts/store_runs.py OUT [NAME...]`.

Run it with the release whose format is to be kept under test, and with `tests` on PYTHONPATH.
It uses only the public surface. Each archive holds a folder, with the scores that it had.
"""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import gymnasium
import toy_games

import spriterl

SCRIPT = Path(__file__).parents[1] / "tests" / "toy_script.py"
CATCH = "gym:toy_games:Catch-v0"
RUNS = {
    "sprite-atari": (
        "asterix",
        "sprite",
        "20k",
        {"agent.replay": 2000, "agent.epsilon_decisions": 2000, "learner.rows": 2500},
    ),
    "sprite-tanks": (
        "battle-city",
        "sprite",
        "8k",
        {"game.interference": 10, "encoder.fit_frames": 3000, "learner.rows": 6000, "seed": 1}
        | {"agent.replay": 1000, "agent.epsilon_decisions": 5000, "agent.review_every": 4000},
    ),
    "sprite-gym": (CATCH, "sprite", "6k", {"agent.replay": 1000, "learner.rows": 1500}),
    "sprite-sarsa": (CATCH, "sprite", "3k", {"learner.name": "sarsa"}),
    "bprost-network": (
        CATCH,
        "bprost",
        "600",
        {"learner.name": "network", "learner.rows": 500, "agent.replay": 1000},
    ),
    "aod": (
        "battle-city",
        "aod",
        "1k",
        {"encoder.fit_frames": 300, "encoder.fit_updates": 10, "agent.iteration": 400}
        | {"agent.states": 40, "agent.learn_after": 600, "agent.learn_every": 25}
        | {"learner.filters": "8,8,8,8", "learner.hidden": 16, "learner.precision": "float32"},
    ),
    "bpro-gym": (CATCH, "bpro", "2k", {"game.args.zoom": 2}),
    "caf": ("asterix", "caf", "3k", {"encoder.fit_frames": 3000, "game.max_frames": 600}),
}
SUITE = f"""
games = ["{CATCH}"]
agents = ["sprite", "random"]
seeds = [0]
episodes = 30

[settings]
learner.rows = 300
"""


def run(name: str, out: Path) -> None:
    game, agent, frames, settings = RUNS[name]
    spriterl.train(game, agent, frames=frames, out=out, settings=settings, progress=False)
    spriterl.evaluate(out, episodes=10 if game == CATCH else 2, progress=False)


def finder(out: Path) -> None:
    """With what it finds in the frames that follow those of its fitting."""
    env = spriterl.make_env("battle-city", settings={"game.interference": 3})
    frames = [env.reset(seed=0)[0], *(env.step(step // 5 % 9)[0] for step in range(449))]
    spriterl.ObjectFinder.fit(frames[:400]).save(out / "finder.safetensors")
    loaded = spriterl.ObjectFinder.load(out / "finder.safetensors")
    (out / "found.json").write_text(json.dumps([loaded.find(frame) for frame in frames[400:]]))


def suite(out: Path) -> None:
    out.mkdir()
    (out / "suite.toml").write_text(SUITE)
    words = ["suite", out / "suite.toml", "--out", out, "--workers", "1"]
    subprocess.run([sys.executable, "-m", "spriterl", *words], check=True)
    for folder in out.glob("*/*/seed-0"):
        spriterl.evaluate(folder, episodes=10, progress=False)
    shutil.rmtree(out / "logs")


def script(out: Path) -> None:
    """A pygame script, with its run, its exported bot, a demonstration and a crash."""
    out.mkdir()
    shutil.copyfile(SCRIPT, out / SCRIPT.name)
    game, settings = f"pygame:{out / SCRIPT.name}", {"game.score": "score"}
    spriterl.record(game, out / "demos", policy=lambda _: "left", settings=settings)
    small = {"agent.replay": 1000, "learner.rows": 1500, "game.copies": 2}
    spriterl.train(game, frames="12k", out=out / "run", settings=settings | small)
    spriterl.evaluate(out / "run", episodes=10)
    spriterl.export(out / "run", out / "script.bot")
    faulty = settings | {"game.args": "--faulty", "game.on_crash": "continue"}
    spriterl.train(game, "random", episodes=10, out=out / "crashed", settings=faulty)


def loop(out: Path) -> None:
    """Runs on a `PygameEnv`, which only release 0.2 has, and the first one's exported bot."""
    import toy_loop

    out.mkdir()
    settings = {"game.repeat": 2, "agent.replay": 1000, "learner.rows": 1500}
    for name, actions in {"run": ["", "left", "right"], "restless": ["right", "left"]}.items():
        env = partial(spriterl.PygameEnv, toy_loop.main, actions, fps=30)
        spriterl.train(env, frames="30k", out=out / name, settings=settings | {"game.copies": 2})
        spriterl.evaluate(out / name, episodes=10, env=env)
        if name == "run":
            spriterl.export(out / name, out / "loop.bot", env=env)


def bot(out: Path) -> None:
    """A bot with rounded weights, and its actions in ten episodes."""
    out.mkdir()
    with TemporaryDirectory() as place:
        run("sprite-gym", Path(place))
        spriterl.export(place, out / "catch.bot", megabytes=0.05)
    actions, _ = toy_games.played(spriterl.load(out / "catch.bot"), gymnasium.make(CATCH[4:]), 10)
    (out / "actions.json").write_text(json.dumps(actions, default=int))


if __name__ == "__main__":
    others = {"finder": finder, "suite": suite, "script": script, "loop": loop, "bot": bot}
    for name in sys.argv[2:] or [*RUNS, *others]:
        with TemporaryDirectory() as place:
            out = Path(place, name)
            others[name](out) if name in others else run(name, out)
            for needless in [*out.rglob("*.png"), *out.rglob(".*lock")]:
                needless.unlink()
            shutil.make_archive(str(Path(sys.argv[1], name)), "xztar", place, name)
