"""`spriterl objects` finds the objects in a game or in footage."""

import json
import os
import re
import warnings
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from spriterl.analysis.film import save_film, with_boxes
from spriterl.analysis.gallery import Gallery, kind_name
from spriterl.core.errors import SpriterlError
from spriterl.core.interfaces import RandomStep
from spriterl.core.names import alike, fold
from spriterl.games import kinds as games
from spriterl.games.atari import roms
from spriterl.games.palette import to_rgb
from spriterl.perception.footage import SUFFIXES, Footage
from spriterl.perception.object_finder import fitted_finder, one_episode
from spriterl.run import assembly
from spriterl.run.calibration import RandomPlay
from spriterl.run.config import catalogue
from spriterl.run.config.config import new_config
from spriterl.system.files import replacing, write_text
from spriterl.system.progress import progress

FILES = ("objects.gif", "kinds.png", "objects.json", "finder.safetensors", "frames")
FILM, GALLERY, COCO, FINDER, FRAMES = FILES
_OURS = "Objects found by spriterl; model-labelled"
_FIT_DECISIONS, _GAME_FRAMES = 3000, 300
_FILM_FRAMES, _FILM_SIDE = 600, 640


def survey(source: str, out: Path, settings: Mapping[str, Any], show: bool) -> dict[str, Any]:
    """`settings` are for a game."""
    path, out = Path(source).expanduser(), out.expanduser()
    exists = os.path.exists(path)  # noqa: PTH110, since pathlib's raises on a long name
    _check_folder(out, path if exists else None)
    if exists:
        if unused := [key for key, value in settings.items() if value is not None]:
            warnings.warn(f"{', '.join(unused)} is for a game, and is not used", stacklevel=1)
        with catalogue.needing_extras("reading a video"):
            footage = Footage(path)
        names, count, seconds = footage.names, footage.count, footage.seconds
        with progress("fitting", count, "frames", show) as bar:
            finder = fitted_finder(_watched(_counted(one_episode(footage), bar), source))
        shown = _first(one_episode(footage), count)
    else:
        _refuse_a_missing_path(source, path)
        config = new_config(settings, {"game": source, "agent": "random"})
        with closing(assembly.build_game(config, "fit")) as game:
            view, repeat, frame_rate = assembly.view_of(config, game), game.repeat, game.frame_rate
        play = RandomPlay(config, view, _FIT_DECISIONS * repeat, show)
        finder = fitted_finder(_watched(play, source))
        play = RandomPlay(config, view, _FIT_DECISIONS * repeat, show=False)
        shown = _first(play, _GAME_FRAMES)
        names, count, seconds = [], _GAME_FRAMES, repeat / frame_rate

    gallery = Gallery()
    coco: dict[str, Any] = {"info": {"description": _OURS}, "images": [], "annotations": []}
    write_text(out / COCO, json.dumps(coco))  # claims the folder, should we be stopped
    for old in (out / FRAMES).glob("[0-9]*.png"):
        old.unlink()

    def film() -> Iterator[tuple[np.ndarray, str]]:
        with progress("finding", count, "frames", show) as bar:
            for number, (frame, first, *_) in enumerate(_counted(shown, bar), 1):
                if first:
                    finder.reset()  # it numbers its tracks anew
                    earlier = max((one["track_id"] for one in coco["annotations"]), default=0)
                boxes = [o._asdict() | {"track": earlier + o.track} for o in finder.find(frame)]
                rgb = np.ascontiguousarray(frame) if frame.ndim == 3 else to_rgb(frame)
                name = names[number - 1] if names else _keep(rgb, out, f"{FRAMES}/{number:05}.png")
                _annotate(coco, name, rgb.shape, boxes)
                gallery.add(rgb, boxes)
                if number <= _FILM_FRAMES:
                    image = Image.fromarray(with_boxes(rgb, boxes))
                    image.thumbnail((_FILM_SIDE, _FILM_SIDE))
                    yield np.asarray(image), f"frame {number}"

    with closing(shown), replacing(out / FILM) as partial:
        save_film(partial, film(), seconds)
    with replacing(out / GALLERY) as partial:
        gallery.sheet().save(partial, "PNG")
    if not gallery.counts:
        warnings.warn(
            f"no object was found in {source}; objects must move, and differ in colour from "
            "what is behind them",
            stacklevel=1,
        )
    _categorise(coco, set(gallery.counts))
    write_text(out / COCO, json.dumps(coco) + "\n")
    finder.save(out / FINDER)
    return {
        "frames": len(coco["images"]),
        "objects": len(coco["annotations"]),
        "kinds": len(gallery.counts),
        "out": str(out),
        "files": [name for name in FILES if (out / name).exists()],
    }


def _refuse_a_missing_path(source: str, path: Path) -> None:
    """What is meant for a game passes, even if mistyped: the games have their own messages."""
    if games.prefixed_kind(source) or re.fullmatch(r"(?i)ALE/.*|[\w-]+-v\d+", source):
        return
    bare = not re.search(r"[/\\]|^[.~]", source) and path.suffix.lower() not in SUFFIXES
    if bare and (roms.rom_id(source) or fold(source) in map(fold, games.names())):
        return
    near = alike(path.name, (neighbour.name for neighbour in path.parent.glob("*")))
    offer = str(path.with_name(near)) if near else None
    message = f"there is no file or folder {source!r}"
    if bare:
        message += ", and no such game"
        offer = offer or alike(source, games.names())
    if offer:
        message += f"; did you mean {offer!r}?"
    raise SpriterlError(message)


def _check_folder(out: Path, source: Path | None) -> None:
    """The command replaces its own earlier files, and never a user's."""
    if source and source.resolve() in [p.resolve() for p in (out, out / FILM, out / FRAMES)]:
        raise SpriterlError(f"the output would mix with {source}; choose another output folder")
    if (out / COCO).is_file() and _OURS.encode() in (out / COCO).read_bytes()[:200]:
        return
    for name in FILES:
        if (out / name).exists():
            raise SpriterlError(f"{out / name} would be replaced; choose another output folder")


def _first(play: Iterable[RandomStep], count: int) -> Generator[RandomStep, None, None]:
    """Yield the start of the play. Closing this lets go of the play, which closes its game."""
    yield from islice(play, count)


def _counted(play: Iterable[RandomStep], bar: Any) -> Iterator[RandomStep]:
    for number, step in enumerate(play, 1):
        bar.update(number, number)
        yield step


def _watched(play: Iterable[RandomStep], source: str) -> Iterator[RandomStep]:
    """Yield the same play, and warn at its end if the frames were all alike."""
    first, changes = None, False
    for step in play:
        first = step.view.copy() if first is None else first
        changes = changes or not np.array_equal(step.view, first)
        yield step
    if first is not None and not changes:
        fault = "is blank" if (first == first[0, 0]).all() else "never changes"
        warnings.warn(f"the picture of {source} {fault}", stacklevel=1)


def _keep(rgb: np.ndarray, out: Path, name: str) -> str:
    with replacing(out / name) as partial:
        Image.fromarray(rgb).save(partial, "PNG", compress_level=1)
    return name


def _annotate(coco: dict[str, Any], name: str, shape: tuple[int, ...], boxes: list[Any]) -> None:
    image = len(coco["images"]) + 1
    coco["images"].append({"id": image, "file_name": name, "width": shape[1], "height": shape[0]})
    for box in boxes:
        annotation = {
            "id": len(coco["annotations"]) + 1,
            "image_id": image,
            "category_id": box["kind"],
            "bbox": [box["x"], box["y"], box["width"], box["height"]],
            "area": box["width"] * box["height"],
            "iscrowd": 0,
            "track_id": box["track"],
        }
        coco["annotations"].append(annotation)


def _categorise(coco: dict[str, Any], kinds: set[int]) -> None:
    """COCO counts from 1, and detectors keep 0 for the background. So kind 0 goes last."""
    order = [*range(1, max(kinds, default=0) + 1), *kinds & {0}]
    coco["categories"] = [{"id": n, "name": kind_name(kind)} for n, kind in enumerate(order, 1)]
    for annotation in coco["annotations"]:
        annotation["category_id"] = annotation["category_id"] or len(order)
