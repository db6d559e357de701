"""From a finished search to its findings, its way, its map, and the files that hold them."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

from spriterl.analysis.playtest.earlier import DOCUMENT, EPISODES, Earlier
from spriterl.analysis.playtest.exploration import Exploration
from spriterl.analysis.playtest.findings import (
    GOAL_FILM_SECONDS,
    Finding,
    Recording,
    confirmed,
    record,
)
from spriterl.analysis.playtest.junit import junit
from spriterl.analysis.playtest.suspects import KINDS, Suspect
from spriterl.analysis.playtest.tight_spots import TightSpot, Timing
from spriterl.analysis.playtest.unrun_lines import excerpts, measured
from spriterl.analysis.playtest.world_map import Mark, WorldMap
from spriterl.analysis.reports.html import render
from spriterl.analysis.scenes import scenes
from spriterl.core.names import shell_command
from spriterl.games.kinds import short_name
from spriterl.run.kept_episodes import label_of
from spriterl.run.search.shrinking import Shrinker, Test
from spriterl.run.search.ways import PLAY, Way
from spriterl.run.storage import episodes
from spriterl.system.files import replacing, write_json, write_text, writing
from spriterl.system.progress import Bar

PAGE, JUNIT = "playtest.html", "junit.xml"
STAGES = 4
# Each task after the search has a share of the time that is left, and so many frames at most.
_FINDINGS, _WAY, _TIMING, _MAP = (0.4, 12_000), (0.2, 16_000), (0.3, 20_000), (0.1, 5000)


class Report:
    def __init__(self, found: Exploration, earlier: Earlier, advice: list[str]) -> None:
        self._found, self._earlier, self._advice = found, earlier, advice
        self._setups, self._scouts, self._main = found.setups, found.scouts, found.main
        self._findings: list[Finding] = []
        self._route: Recording | None = None
        """This is the way to the goal or, with no goal reached, the best that there is."""
        self._route_name = ""
        self._spots: list[TightSpot] = []
        self._page: dict[str, Any] = {}

    def work_out(self, bar: Bar) -> None:
        stages = {
            "cutting the findings down": self._confirm,
            "shortening the way": self._shorten,
            "timing its inputs": self._time,
            "stitching the map": self._draw,
        }
        for number, (bar.label, stage) in enumerate(stages.items()):
            bar.update(number, self._scouts.frames - self._found.frames)
            stage()
        bar.label = "done"
        bar.update(STAGES, self._scouts.frames - self._found.frames)

    def _shrunk(self, way: Way, test: Test, allowance: tuple[float, int], detailed: bool) -> Way:
        search = self._found.searches[way.setup]
        goes_on = self._found.budget.allowance(self._scouts, *allowance)
        shrinker = Shrinker(self._scouts, search.cells, test, goes_on, search.patience, detailed)
        return shrinker.shrink(way)

    def _confirm(self) -> None:
        suspects = self._found.suspects()

        def shrink(suspect: Suspect) -> Way:
            allowance = _FINDINGS[0] / len(suspects), _FINDINGS[1]
            return self._shrunk(suspect.way, suspect.test, allowance, suspect.kind == "dead_end")

        for suspect in sorted(suspects, key=lambda suspect: KINDS.index(suspect.kind)):
            if finding := confirmed(suspect, shrink, self._setups):
                self._findings.append(finding)
            elif suspect.kind == "crash":
                self._advice.append(
                    f"The search met {suspect.summary}, but a replay did not. A file that another "
                    "episode had saved may be the cause."
                )

    def _shorten(self) -> None:
        watch, best = self._found.watch, self._found.trails.best()
        if watch and watch.way:
            best = "the goal", watch.way, watch.test
        if best:
            self._route_name, way, test = best
            way = self._shrunk(way, test, _WAY, detailed=not (watch and watch.way))
            self._route = record(self._setups, way, self._route_name, GOAL_FILM_SECONDS)

    def _time(self) -> None:
        if not self._route:
            return
        goal = self._found.watch.goal if self._found.watch else None
        timing = Timing(self._scouts, self._main.cells, self._setups.game(), goal)
        goes_on = self._found.budget.allowance(self._scouts, *_TIMING)
        deaths = [*self._found.trails.deaths.values()]
        self._spots = timing.tight_spots(self._route.way, deaths, goes_on)
        self._page["all_timed"] = timing.complete

    def _draw(self) -> None:
        world = WorldMap(self._setups, self._main, self._found.trails)
        route = self._route.way if self._route else None
        goes_on = self._found.budget.allowance(self._scouts, *_MAP)
        world.stitch(route, goes_on)
        marks = [Mark(_letter(n), spot.visit) for n, spot in enumerate(self._spots)]
        for number, finding in enumerate(self._findings, 1):
            way = finding.recording.way
            if (way.setup, way.seed) == (PLAY, self._main.origin.seed):
                visits = self._main.look(way.cut(len(way.actions) - 1), only_end=True)
                marks += [Mark(str(number), visit) for visit in visits]
        self._page["maps"] = world.pictures(marks)
        self._page["deaths"] = scenes(world.deaths())
        self._page["died"] = sum(death.count for death in self._found.trails.deaths.values())

    def write(self, folder: Path, stopped: bool) -> dict[str, Any]:
        """Write the report in place of any earlier one, and give the command's result."""
        config, files = self._setups.configs[PLAY], measured(self._found.lines())
        findings = [self._finding(folder, finding) for finding in self._findings]
        goal, mended = self._goal(folder), self._mended(stopped)
        result = {
            "game": config.game,
            "passed": not findings and (not goal or goal["reached"]),
            "findings": findings,
            "mended": mended,
            "goal": goal,
            "tight_spots": [self._spot(spot) for spot in self._spots],
            "unrun_lines": {file: found.unrun for file, found in files.items()},
            "statements": sum(len(found.statements) for found in files.values()),
            "places": len(self._main.archive.places.cells),
            "frames": self._found.frames,
            "seconds": round(perf_counter() - self._found.budget.began, 1),
            "stopped": stopped,
            "advice": self._advice,
            "report": str(folder / PAGE),
            "junit": str(folder / JUNIT),
        }
        name = short_name(config.game)
        page = render(
            "playtest.html",
            title=f"Playtest of {name}",
            **result,
            **self._page,
            recordings=[finding.recording for finding in self._findings],
            commands=[shell_command("spriterl", "replay", one["episode"]) for one in findings],
            compared=bool(self._earlier.findings),
            route=self._route,
            route_name=self._route_name,
            frame_rate=self._setups.game().frame_rate,
            files=[(Path(f).name, found, excerpts(f, found)) for f, found in files.items()],
        )
        write_text(folder / PAGE, page.encode(errors="backslashreplace").decode())
        write_text(folder / JUNIT, junit(name, result))
        write_json(folder / DOCUMENT, result)
        _remove_others(folder, [*findings, goal or {}])
        return result

    def _keep(
        self, folder: Path, name: str, recording: Recording, crash: str | None
    ) -> dict[str, Any]:
        way, trajectory = recording.way, recording.trajectory
        config, game = self._setups.configs[way.setup], self._setups.game(way.setup)
        path = folder / EPISODES / f"{name}{episodes.SUFFIX}"
        tape = replace(trajectory.tape, actions=way.actions.tolist())
        episodes.write(path, tape.state(), label_of(config, game, trajectory.last.score, crash))
        if recording.film:
            with replacing(path.with_suffix(".gif")) as partial:
                partial.write_bytes(recording.film)
        return {
            "episode": str(path),
            "film": str(path.with_suffix(".gif")) if recording.film else None,
            "decisions": len(way.actions),
            "seed": way.seed,
            "setup": way.setup,
        }

    def _finding(self, folder: Path, finding: Finding) -> dict[str, Any]:
        suspect, crash = finding.suspect, finding.recording.trajectory.crash
        detail = crash.text if crash else suspect.detail
        checksum = zlib.crc32(f"{suspect.identity} {suspect.summary}".encode(errors="replace"))
        is_crash = suspect.kind in ("crash", "hang")
        name = f"{suspect.kind}-{checksum:08x}"
        status = "remains" if self._earlier_identities(suspect) else "new"
        return {
            "kind": suspect.kind,
            "summary": finding.summary,
            **self._keep(folder, name, finding.recording, detail if is_crash else None),
            "replays": finding.replays and self._setups.is_repeatable,
            "status": status,
            "detail": detail,
            "identity": suspect.identity,
        }

    def _earlier_identities(self, suspect: Suspect) -> set[str]:
        """Give those of the earlier findings that this one is."""
        dead = {old for old, same in self._found.still_dead.items() if same is suspect}
        return dead | {old.identity for old in self._earlier.findings} & {suspect.identity}

    def _mended(self, stopped: bool) -> list[dict[str, str]]:
        """A search that was stopped may not have tried an earlier dead end."""
        remaining = set().union(*(self._earlier_identities(f.suspect) for f in self._findings))
        return [
            {"kind": old.kind, "summary": old.summary}
            for old in self._earlier.findings
            if old.identity not in remaining and not (stopped and old.kind == "dead_end")
        ]

    def _goal(self, folder: Path) -> dict[str, Any] | None:
        if not (watch := self._found.watch):
            return None
        goal = {"expression": watch.goal.text, "reached": bool(watch.way)}
        if not (watch.way and self._route):
            nearest = f"At its nearest, {watch.goal.shortfall(watch.nearest)}."
            return goal | {"episode": None, "nearest": nearest}
        kept = self._keep(folder, "goal", self._route, None)
        return goal | kept | {"nearest": None, "search_frames": watch.frames}

    def _spot(self, spot: TightSpot) -> dict[str, Any]:
        axes, position = self._main.cells.variables.axes, spot.visit.position or ()
        return {
            "frame": spot.frame,
            "input": spot.change,
            "early": spot.early,
            "late": spot.late,
            "position": {axis.name: n for axis, n in zip(axes, position, strict=False)},
            "pixels": spot.pixels if axes and axes[0].cell > 2 else None,
        }


def _letter(number: int) -> str:
    return chr(ord("A") + number)


def _remove_others(folder: Path, kept: list[Mapping[str, Any]]) -> None:
    """Remove the episodes and films of an earlier report, which have the names that we give."""
    names = {Path(one["episode"]).stem for one in kept if one.get("episode")}
    ours = re.compile(rf"(goal|({'|'.join(KINDS)})-[0-9a-f]{{8}})\.(gif|safetensors)")
    with writing(folder):
        for path in (folder / EPISODES).glob("*"):
            if ours.fullmatch(path.name) and path.stem not in names:
                path.unlink()
