"""An exported bot's file: a line with its format, and then safetensors under zlib."""

import re
import zlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State
from spriterl.storage.files import replacing, writing

FORMAT = 1
_MARK = b"spriterl bot "


def write(path: Path, state: State) -> None:
    arrays = save({name: np.asarray(array, order="C") for name, array in state.items()})
    with replacing(path) as partial:
        partial.write_bytes(b"%s%d\n" % (_MARK, FORMAT) + zlib.compress(arrays))


def read(path: Path) -> State:
    try:
        with path.open("rb") as file:
            if file.read(len(_MARK)) != _MARK:
                raise SpriterlError(
                    f"{path} is not a bot; pass a run folder, or a file from `spriterl export`"
                )
            found = re.fullmatch(rb"(\d+)\n", file.readline(20))
            if found and int(found[1]) > FORMAT:
                raise SpriterlError(
                    f"{path} has the bot format {int(found[1])}, which is newer than this "
                    f"spriterl's {FORMAT}; upgrade spriterl to open it"
                )
            return load(zlib.decompress(file.read() if found else b""))
    except OSError as error:
        raise SpriterlError(f"cannot read {path}: {error.strerror}") from None
    except (zlib.error, SafetensorError):
        raise SpriterlError(f"{path} is truncated or damaged; export it again") from None


def may_replace(path: Path) -> bool:
    """Whether there is nothing at `path`, or an empty file, or a bot."""
    with writing(path):
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            return file.read(len(_MARK)) in (_MARK, b"")
