"""A kept episode, in one small file: a demonstration, or one that crashed."""

import zlib
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.numpy import save

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State
from spriterl.system.files import read_arrays, replacing
from spriterl.system.locks import holding

FORMAT = 1
SUFFIX = ".safetensors"
_WAIT = 30  # seconds, for another recorder of the same folder
_MARK = "spriterl episode"

PlayedBy = Literal["agent", "person", "script"]


class Label(BaseModel):
    """What a file holds beside the tape."""

    game: dict[str, Any]
    """The game's settings, with its name."""
    protocol: str | None
    action_names: list[str]
    score: float
    played_by: PlayedBy
    crash: str | None
    """The traceback, if the game did not survive."""


def write(path: Path, tape: State, label: Label) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in tape.items()}
    text = label.model_dump_json()
    metadata = {_MARK: str(FORMAT), "label": text, "crc32": _checksum(arrays, text)}
    with replacing(path) as partial:
        partial.write_bytes(save(arrays, metadata))


def read(path: Path) -> tuple[State, Label]:
    if not path.is_file():
        cause = "is a folder; name one of its episodes" if path.is_dir() else "does not exist"
        raise SpriterlError(f"{path} {cause}")
    try:
        tape, metadata = read_arrays(path)
        if (number := metadata.get(_MARK)) == str(FORMAT):
            if metadata["crc32"] != _checksum(tape, metadata["label"]):
                raise ValueError("its checksum does not match")
            return tape, Label.model_validate_json(metadata["label"])
    except SpriterlError:
        raise
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise SpriterlError(f"{path} is damaged, or is not a kept episode ({cause})") from None
    if number is None:
        raise SpriterlError(f"{path} is not a kept episode; `spriterl record` makes those")
    raise SpriterlError(
        f"{path} has the format {number!r:.20}, and this spriterl reads {FORMAT}; upgrade it"
    )


def files(folder: Path) -> list[Path]:
    """A folder's episodes, in order. Hidden files, such as those that macOS adds, are not."""
    return sorted(folder.glob(f"[!.]*{SUFFIX}"))


def add(folder: Path, tape: State, label: Label) -> Path:
    """Write an episode under a name that no other in the folder has."""
    with holding(folder / ".lock", _WAIT):
        number = len(files(folder)) + 1
        while (path := folder / f"episode-{number:04}{SUFFIX}").exists():
            number += 1
        write(path, tape, label)
    return path


def _checksum(arrays: State, text: str) -> str:
    checksum = zlib.crc32(text.encode())
    for name, array in sorted(arrays.items()):
        layout = f"{name} {array.dtype} {array.shape}".encode()
        checksum = zlib.crc32(layout + array.tobytes(), checksum)
    return f"{checksum:08x}"
