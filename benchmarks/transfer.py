"""Frames to the old score on a changed game, with and without --from.

python transfer.py DIR SEED... [CHANGE...]; it needs `pip install --no-deps gameworld imageio`.

An agent is trained on the old game. The goal is nine tenths of the way from random play's score to
its own. A fresh run and a started one then train on the changed game, and are evaluated at growing
totals until they reach that goal. Fitting's frames count. Runs that DIR holds are used again.
"""

import json
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import spriterl

CATCH = Path(__file__).parents[1] / "examples" / "catch.py"
SHARE = 0.9
STAGES = (1 / 40, 1 / 20, 1 / 10, 0.15, 0.2, 0.3, 0.45, 0.7, 1, 1.5)  # of the old run's frames


class Old(NamedTuple):
    game: str
    settings: dict[str, Any]
    frames: int
    episodes: int


class Change(NamedTuple):
    old: str
    settings: dict[str, Any] = {}  # noqa: RUF012
    edits: dict[str, str] = {}  # noqa: RUF012


GAMES = {
    "explode": Old("gym:Gameworld-Explode-v0", {"game.max_frames": 250}, 20_000, 12),
    "catch": Old(f"pygame:{CATCH}", {"game.score": "score"}, 80_000, 6),
}
_AT_ONCE = {"game.args.perturb_step": 1}
CHANGES = {
    "higher-bucket": Change("explode", {"game.args.player_y": 140}),
    "new-shapes": Change("explode", {"game.args.perturb": "shape", **_AT_ONCE}),
    "new-colours": Change("explode", {"game.args.perturb": "color", **_AT_ONCE}),
    "narrow-basket": Change("catch", edits={"220, 40,": "220, 28,", "y += 3": "y += 4"}),
}


def trained(out: Path, game: str, settings: dict[str, Any], **given: Any) -> Path:
    if not out.exists():
        settings = settings | {"test.episodes": 0}
        spriterl.train(game, out=out, settings=settings, workers=1, progress=False, **given)
    return out


def score(run: Path, old: Old) -> float:
    return spriterl.evaluate(run, episodes=old.episodes, workers=1, progress=False)["score"]


def frames_to(
    goal: float, out: Path, game: str, old: Old, settings: dict[str, Any], **given: Any
) -> list[tuple[int, float]]:
    """Give the frames and the score at each stage, up to the first that reaches the goal."""
    if (kept := out.with_suffix(".json")).exists():
        return json.loads(kept.read_text())
    trained(out, game, settings, frames=1, **given)
    stages: list[tuple[int, float]] = []
    for stage in (0, *STAGES):
        frames = max(round(stage * old.frames), 1)
        run = spriterl.resume(out, frames=frames, workers=1, progress=False)
        if not stages or run.frames + run.fit_frames > stages[-1][0]:
            stages.append((run.frames + run.fit_frames, round(score(out, old), 2)))
        if stages[-1][1] >= goal:
            break
    kept.write_text(json.dumps(stages))
    return stages


def compare(place: Path, name: str, seed: int) -> None:
    change = CHANGES[name]
    old = GAMES[change.old]
    first = trained(place / f"{change.old}-{seed}", *old[:2], frames=old.frames, seed=seed)
    blind = trained(place / f"{change.old}-random", *old[:2], agent="random", frames=1)
    low, high = score(blind, old), score(first, old)
    goal, game = low + SHARE * (high - low), old.game
    if change.edits:
        text, script = CATCH.read_text(), place / name / CATCH.name
        for before, after in change.edits.items():
            text = text.replace(before, after)
        script.parent.mkdir(exist_ok=True)
        script.write_text(text)
        game = f"pygame:{script}"
    # Both have the old run's schedules, as they would with its budget.
    config = json.loads((first / "config.json").read_text())
    settings = old.settings | change.settings
    settings["encoder.fit_frames"] = config["encoder"]["fit_frames"]
    settings["agent.epsilon_decisions"] = config["agent"]["epsilon_decisions"]
    cells = []
    for kind, start in {"fresh": None, "from": first}.items():
        out = place / f"{name}-{kind}-{seed}"
        stages = frames_to(goal, out, game, old, settings, seed=seed, start=start)
        cells.append(f"{'' if stages[-1][1] >= goal else 'over '}{stages[-1][0]:,}")
    print(name, seed, f"{high:.1f}", f"{goal:.1f}", *cells, stages, sep="\t", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, *words = sys.argv[1:]
    print("change", "seed", "old score", "goal", "fresh", "--from", "its stages", sep="\t")
    for name in [word for word in words if not word.isdigit()] or CHANGES:
        for seed in filter(str.isdigit, words):
            compare(Path(folder).resolve(), name, int(seed))
