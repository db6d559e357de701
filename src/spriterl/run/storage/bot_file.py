"""An exported bot's file: a line with its format, and then safetensors under zlib."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State, unpack
from spriterl.rl import compact
from spriterl.run.storage import migrations
from spriterl.system.files import reading, replacing, writing

FORMAT = 1
_MARK = b"spriterl bot "
# What a bot may unpack to, in bytes: so many times its file's size, within these bounds.
_GROWTH, _LEAST_LIMIT, _MOST_LIMIT = 20, 256_000_000, 4_000_000_000
_PIECE = 1 << 14  # packed bytes, which unpack to 17 MB at most


def write(path: Path, state: State, in_memory: int) -> None:
    """`in_memory` is the size of its arrays once they are loaded."""
    arrays = save({name: np.asarray(array, order="C") for name, array in state.items()})
    packed = zlib.compress(arrays)
    refuse_if_too_large(path, max(len(arrays), in_memory), len(packed))
    with replacing(path) as partial:
        partial.write_bytes(b"%s%d\n" % (_MARK, FORMAT) + packed)


def read(path: Path) -> State:
    with reading(path), path.open("rb") as file:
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
        packed = file.read() if found else b""
    try:
        unpacker, size = zlib.decompressobj(), 0
        for start in range(0, len(packed), _PIECE):  # measured first, so that nothing is kept
            size += len(unpacker.decompress(packed[start : start + _PIECE]))
            refuse_if_too_large(path, size, len(packed))
        return load(zlib.decompress(packed))
    except (zlib.error, SafetensorError):
        raise SpriterlError(f"{path} is truncated or damaged; export it again") from None


class Contents(NamedTuple):
    """These are all in the present format."""

    config: dict[str, Any]
    port: dict[str, Any]
    state: State


def contents(path: Path) -> Contents:
    state = read(path)
    with blaming(path):
        label = unpack(state.pop("label"))
        refuse_if_too_large("it", compact.expanded_bytes(state), path.stat().st_size)
        if (found := label["format"]) > migrations.FORMAT:
            raise SpriterlError(
                f"its run has format {found}, which is newer than this spriterl's "
                f"format {migrations.FORMAT}; upgrade spriterl to open it"
            )
        return Contents(
            migrations.migrated_config(label["config"], found),
            migrations.migrated_port(label["port"], found),
            migrations.migrated_state(compact.expanded(state), found),
        )


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """This context surrounds any use of what a file holds, which may be anything."""
    try:
        yield
    except SpriterlError as error:
        raise SpriterlError(f"{path}: {error}") from None
    except (LookupError, MemoryError, TypeError, ValueError, RuntimeError) as error:
        cause = " ".join(repr(error).split())
        raise SpriterlError(f"{path} does not fit this spriterl's agent ({cause:.200})") from None


def refuse_if_too_large(name: object, unpacked: int, packed: int) -> None:
    if unpacked > _limit(packed):
        raise SpriterlError(
            f"{name} unpacks to over {_limit(packed) / 1e6:,.0f} MB, which is the limit for a bot "
            f"of {packed / 1e6:,.2f} MB"
        )


def _limit(packed: int) -> int:
    return min(max(_GROWTH * packed, _LEAST_LIMIT), _MOST_LIMIT)


def may_replace(path: Path) -> bool:
    """Whether there is nothing at `path`, or an empty file, or a bot."""
    with writing(path):
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            return file.read(len(_MARK)) in (_MARK, b"")
