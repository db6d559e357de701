"""Finding the objects in a game or in footage: what `spriterl objects` does."""

import json
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from spriterl.commands.object_finder import ObjectFinder
from spriterl.config import assembly
from spriterl.config.config import new_config
from spriterl.core.errors import SpriterlError
from spriterl.games.palette import to_rgb
from spriterl.reports.film import save_film, with_boxes
from spriterl.reports.gallery import Gallery, kind_name
from spriterl.storage.files import replacing, write_text
from spriterl.storage.images import STILLS, Footage
from spriterl.training.progress import progress

FILM, GALLERY, COCO, FINDER, FRAMES = FILES = (
    "objects.gif",
    "kinds.png",
    "objects.json",
    "finder.safetensors",
    "frames",
)
_OURS = "Objects found by spriterl; model-labelled"
_FIT_DECISIONS, _GAME_FRAMES = 3000, 300
_FILM_FRAMES, _FILM_SIDE = 600, 640


def survey(source: str, out: Path, settings: Mapping[str, Any], show: bool) -> dict[str, Any]:
    """`settings` are for a game."""
    path, out = Path(source).expanduser(), out.expanduser()
    _check_folder(out, path)
    frames: Iterable[np.ndarray]
    if path.exists():
        frames = footage = Footage(path)
        names, count, seconds = footage.names, footage.count, 0.1
        with progress("fitting", count, "frames", show) as bar:
            finder = ObjectFinder.fit(_counted(footage, bar))
    elif path.suffix.lower() in (".gif", *STILLS) or source.startswith((".", "/", "~")):
        raise SpriterlError(f"there is no file or folder {source!r}")
    else:
        config = new_config(settings, {"game": source, "agent": "random"})
        game = assembly.build_game(config, "fit")
        view, repeat = assembly.view_of(config, game), game.repeat
        finder = ObjectFinder.fit(
            g.view for g in assembly.RandomPlay(config, view, _FIT_DECISIONS * repeat, show)
        )
        play = assembly.RandomPlay(config, view, _FIT_DECISIONS * repeat, show=False)
        frames = (glimpse.view for glimpse in islice(play, _GAME_FRAMES))
        names, count, seconds = [], _GAME_FRAMES, repeat / game.frame_rate

    gallery = Gallery()
    coco: dict[str, Any] = {"info": {"description": _OURS}, "images": [], "annotations": []}
    write_text(out / COCO, json.dumps(coco))  # claims the folder, should we be stopped
    for old in (out / FRAMES).glob("[0-9]*.png"):
        old.unlink()

    def shots() -> Iterator[tuple[np.ndarray, str]]:
        with progress("finding", count, "frames", show) as bar:
            for number, frame in enumerate(_counted(frames, bar), 1):
                boxes = [found._asdict() for found in finder.find(frame)]
                rgb = np.ascontiguousarray(frame) if frame.ndim == 3 else to_rgb(frame)
                name = names[number - 1] if names else _keep(rgb, out, f"{FRAMES}/{number:05}.png")
                _annotate(coco, name, rgb.shape, boxes)
                gallery.add(rgb, boxes)
                if number <= _FILM_FRAMES:
                    image = Image.fromarray(with_boxes(rgb, boxes))
                    image.thumbnail((_FILM_SIDE, _FILM_SIDE))
                    yield np.asarray(image), f"frame {number}"

    with replacing(out / FILM) as partial:
        save_film(partial, shots(), seconds)
    with replacing(out / GALLERY) as partial:
        gallery.sheet().save(partial, "PNG")
    coco["categories"] = [{"id": kind, "name": kind_name(kind)} for kind in sorted(gallery.counts)]
    write_text(out / COCO, json.dumps(coco) + "\n")
    finder.save(out / FINDER)
    return {
        "frames": len(coco["images"]),
        "objects": len(coco["annotations"]),
        "kinds": len(gallery.counts),
        "out": str(out),
        "files": [name for name in FILES if (out / name).exists()],
    }


def _check_folder(out: Path, source: Path) -> None:
    """It replaces its own earlier files, and never a user's."""
    if source.exists() and source.resolve() in [
        p.resolve() for p in (out, out / FILM, out / FRAMES)
    ]:
        raise SpriterlError(f"the output would mix with {source}; choose another output folder")
    if (out / COCO).is_file() and _OURS.encode() in (out / COCO).read_bytes()[:200]:
        return
    for name in FILES:
        if (out / name).exists():
            raise SpriterlError(f"{out / name} would be replaced; choose another output folder")


def _counted(frames: Iterable[np.ndarray], bar: Any) -> Iterator[np.ndarray]:
    for number, frame in enumerate(frames, 1):
        bar.update(number, number)
        yield frame


def _keep(rgb: np.ndarray, out: Path, name: str) -> str:
    with replacing(out / name) as partial:
        Image.fromarray(rgb).save(partial, "PNG")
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
