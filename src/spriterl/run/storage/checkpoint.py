"""`checkpoint.safetensors`, and the chunks under `replay/` that it names."""

import json
import zlib
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import save_file

from spriterl.core.errors import SpriterlError
from spriterl.core.state import SEALED, State
from spriterl.run.storage.migrations import FORMAT, migrated_state, migrating
from spriterl.system.files import read_arrays, reading, replacing

CHECKPOINT = "checkpoint.safetensors"
REPLAY = "replay"


def save(folder: Path, state: State) -> None:
    """Write the new chunks, then the checkpoint, and then remove the chunks that it dropped."""
    arrays, chunks = {}, {}
    for name, array in state.items():
        if SEALED not in name:
            arrays[name] = np.asarray(array, order="C")
            continue
        chunks[name] = _chunk_file(name, array)
        if not (path := folder / REPLAY / chunks[name]).exists():
            with replacing(path) as partial:
                partial.write_bytes(array.data)
    metadata = {"format": str(FORMAT), "crc32": _checksum(arrays), "chunks": json.dumps(chunks)}
    with replacing(folder / CHECKPOINT) as partial:
        try:
            save_file(arrays, partial, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from None
    named = set(chunks.values())
    for path in (folder / REPLAY).glob("*.chunk"):
        if path.name not in named:
            path.unlink()


def load(folder: Path, replay: bool) -> State:
    """The saved state, in the present format. Without `replay`, its chunks are left out."""
    path = folder / CHECKPOINT
    try:
        state, metadata = read_arrays(path)
        if metadata.get("crc32") != _checksum(state):
            raise ValueError("its checksum does not match")
        for name, chunk in json.loads(metadata["chunks"]).items() if replay else ():
            path = folder / REPLAY / Path(chunk).name
            with reading(path):
                state[name] = np.fromfile(path, np.uint8)
            if _chunk_file(name, state[name]) != chunk:
                raise ValueError("its checksum does not match")
        found = int(metadata.get("format", 1))
    except SpriterlError:
        raise
    except (SafetensorError, ValueError, KeyError) as error:
        raise SpriterlError(
            f"{path} is truncated or damaged ({error}); put back a copy of it, or move "
            f"{CHECKPOINT} away and resume to train from the start"
        ) from None
    with migrating(folder / CHECKPOINT, found):
        return migrated_state(state, found)


def _chunk_file(name: str, array: np.ndarray) -> str:
    """The content is in the name, so a chunk left by a killed run is never taken for another."""
    return f"{name.rpartition('/')[2]}-{zlib.crc32(array.data):08x}.chunk"


def _checksum(arrays: State) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
