"""The map of a game's world, with where play went and where it died."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from spriterl.analysis.playtest.reach import Trails
from spriterl.analysis.playtest.setups import Setups
from spriterl.analysis.playtest.stitching import Stitcher, Transform, find_player
from spriterl.analysis.reports.html import png
from spriterl.analysis.scenes import Event, ring
from spriterl.run.search.cells import Context, Position, Visit
from spriterl.run.search.search import Search
from spriterl.run.search.ways import Way

MOST_DECISIONS, MOST_SHOWN = 1500, 6  # that are stitched; scenes
_DEATHS, _BEFORE_DEATH = 8, 3  # places whose deaths are pictured, and decisions before them
_LONGEST = 2400  # pixels of a map on the page
_WENT, _WAY, _LABEL = (255, 255, 255), (255, 214, 0), (24, 30, 44)


class Mark(NamedTuple):
    label: str
    visit: Visit


class WorldMap:
    def __init__(self, setups: Setups, search: Search, trails: Trails) -> None:
        self._setups, self._search, self._trails = setups, search, trails
        self._stitcher = Stitcher(self._may_scroll())
        self._scene_of: dict[Context, int] = {}
        self._route: list[tuple[int, Position]] = []
        self._transforms: dict[int, Transform | None] = {}
        self._nearest = cache(self._nearest_scene)

    def _may_scroll(self) -> bool:
        """A player whose position in pixels spans less than the picture needs no camera."""
        axes = self._search.cells.variables.axes
        positions = np.array([position for _, position in self._trails.visits] or [(0, 0)])
        if len(axes) != 2 or axes[0].cell <= 2:
            return True
        with self._setups.replaying(self._search.origin) as rollout:
            for _ in rollout:
                height, width, _ = self._setups.game().full_picture().shape
                return bool((np.ptp(positions, axis=0) > (width, height)).any())
        return False

    def stitch(self, first: Way | None, goes_on: Callable[[], bool]) -> None:
        """Replay ways to the world's ends and to its later stages, after the way `first`."""
        done: list[Way] = []
        left = MOST_DECISIONS
        for way in [*([first] if first else []), *self._ways()]:
            is_known = any(other.cut(len(way.actions)) == way for other in done)
            if is_known or way.seed != self._search.origin.seed or (done and not goes_on()):
                continue
            if left > 0:
                path = self._replay(way.cut(left))
                self._route = path if way is first else self._route
                done.append(way)
                left -= len(way.actions)
        scenes = sorted(enumerate(self._stitcher.scenes), key=lambda pair: -pair[1].steps)
        usual = None
        for number, scene in scenes:
            own = find_player(scene, usual.scale if usual else None)
            usual = usual or own
            self._transforms[number] = own or (usual if len(scene.pictures) == 1 else None)

    def _ways(self) -> Iterable[Way]:
        archive = self._search.archive
        cells = {p: c for p, c in archive.places.cells.items() if not c.doomed}
        placed = [place for place in cells if isinstance(place, tuple)]
        axes = min(map(len, placed), default=0)  # they are found, and dropped, during the search
        ends = [
            cells[extreme(placed, key=lambda place: place[axis])]
            for axis in range(min(axes, 2))
            for extreme in (max, min)
        ]
        stages = [
            list(t.cells.values())[-1] for t in archive.facts.values() if t.boost > 1 and t.cells
        ]
        longest = sorted(cells.values(), key=lambda cell: -cell.length)[:1]
        chosen = [*ends[:1], *sorted(stages, key=lambda cell: -cell.length)[:MOST_SHOWN], *ends]
        return [cell.way for cell in [*chosen, *longest]] or [self._search.origin]

    def _replay(self, way: Way) -> list[tuple[int, Position]]:
        """Stitch its pictures, and give the scenes and positions along it."""
        visits = {visit.length: visit for visit in self._search.look(way)}
        path: list[tuple[int, Position]] = []
        self._stitcher.start()
        with self._setups.replaying(way) as rollout:
            for step in rollout:
                visit = visits.get(step.decisions)
                if step.over or (visit and (visit.ending or visit.has_fallen)):
                    continue
                picture, position = self._setups.game().full_picture(), visit and visit.position
                is_last = step.decisions >= len(way.actions) - 1
                scene = self._stitcher.add(picture.copy(), position, is_last)
                if visit and scene is not None:
                    self._scene_of[visit.context] = scene
                    path += [(scene, position)] if position else []
        return path

    def _nearest_scene(self, context: Context) -> int:
        """A context that was not replayed is put in the scene of the one that is most like it."""
        known = self._scene_of
        return known[min(known, key=lambda other: len(other ^ context))] if known else 0

    def pictures(self, marks: Sequence[Mark]) -> list[dict[str, Any]]:
        """Draw the scenes that were played in most."""
        scenes = self._stitcher.scenes
        shown = sorted(range(len(scenes)), key=lambda number: -scenes[number].steps)[:MOST_SHOWN]
        return [self._draw(n, marks) for n in sorted(shown) if scenes[n].pictures]

    def _draw(self, number: int, marks: Sequence[Mark]) -> dict[str, Any]:
        image, corner = self._stitcher.scenes[number].stitched()
        zoom = min(_LONGEST / max(image.size), max(480 // max(image.size), 1))
        size = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
        image = image.resize(size, Image.Resampling.NEAREST if zoom > 1 else Image.Resampling.BOX)
        if transform := self._transforms[number]:

            def pixel(position: Position) -> tuple[float, float]:
                x, y = ((transform(position) - corner) * zoom).clip(6, np.array(size) - 7)
                return float(x), float(y)

            self._draw_play(ImageDraw.Draw(image, "RGBA"), number, pixel)
            for label, visit in marks:
                if visit.position and self._nearest(visit.context) == number:
                    _label(ImageDraw.Draw(image), pixel(visit.position), label)
        return {"picture": png(image), "marked": bool(transform), "wide": size[0] > 2 * size[1]}

    def _draw_play(
        self,
        draw: ImageDraw.ImageDraw,
        number: int,
        pixel: Callable[[Position], tuple[float, float]],
    ) -> None:
        went: Counter[Position] = Counter()
        for (context, position), count in self._trails.visits.items():
            went[position] += count * (self._nearest(context) == number)
        for position, count in (+went).items():
            x, y = pixel(position)
            draw.ellipse((x - 2, y - 2, x + 2, y + 2), (*_WENT, min(70 + 15 * count, 200)))
        for scene, steps in groupby(self._route, key=lambda step: step[0]):
            if scene == number:
                points = [pixel(position) for _, position in steps]
                draw.line(points, _LABEL, 5, "curve")
                draw.line(points, _WAY, 3, "curve")
        for death in self._trails.deaths.values():
            if death.position and self._nearest(death.context) == number:
                ring(draw, pixel(death.position), min(4 + death.count**0.5, 14))

    def deaths(self) -> list[Event]:
        """Give the pictures before the commonest. The player is ringed where no camera moves."""
        deaths = sorted(self._trails.deaths.values(), key=lambda death: -death.count)[:_DEATHS]
        ways = (death.way.cut(max(len(death.way.actions) - _BEFORE_DEATH, 0)) for death in deaths)
        events = []
        for death, picture in zip(deaths, self._search.pictures(ways), strict=True):
            number, player = self._nearest(death.context), None
            transform = self._transforms.get(number)
            if transform and death.position and len(self._stitcher.scenes[number].pictures) == 1:
                player = tuple(transform(death.position))
            if picture is not None:
                events.append(Event(picture, player, death.count))
        return events


def _label(draw: ImageDraw.ImageDraw, at: tuple[float, float], text: str) -> None:
    """Draw a tag above a point, with a line down to it."""
    x, y = at
    top = max(y - 64, 18)
    draw.line((x, top, x, y), _LABEL, 3)
    draw.ellipse((x - 17, top - 17, x + 17, top + 17), _LABEL, "white", 2)
    draw.text((x, top), text, "white", ImageFont.load_default(20), "mm")
