"""Writing a file so that it is either whole or not there."""

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from safetensors import safe_open

from spriterl.core.errors import SpriterlError

PARTIAL = ".partial"
_PAUSES = [0.01 * 2**n for n in range(10)]  # seconds; ten in all
_RESERVED = r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))|\.$"  # on Windows


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names `path`."""
    try:
        yield
    except OSError as error:
        raise SpriterlError(f"cannot write {path}: {error.strerror or error}") from None


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read, which says nothing of the content, into an error that names it."""
    try:
        yield
    except OSError as error:
        raise SpriterlError(f"cannot read {path}: {error.strerror or error}") from None


def read_arrays(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """A safetensors file's arrays and metadata."""
    with reading(path):
        path.open("rb").close()  # that library calls any file which it may not open a missing one
        with safe_open(path, "np") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return arrays, file.metadata() or {}


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Gives a place to build a file or a folder, which is then moved to `path` in one step."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(PARTIAL, ".", path.parent, ignore_cleanup_errors=True) as stage:
            yield Path(stage, path.name)
            _move(Path(stage, path.name), path)


def _move(source: Path, target: Path) -> None:
    """Windows refuses for as long as a reader, or a virus scanner, has either file open."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to write, which reaches the disk before it takes the place of `path`."""
    with staging(path) as partial:
        partial.touch()
        mode = partial.stat().st_mode
        yield partial
        partial.chmod(mode)  # safetensors leaves its files for their owner alone to read
        with partial.open("rb+") as file:
            os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    with replacing(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, document: dict[str, Any]) -> None:
    write_text(path, json.dumps(document, indent=2) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    with reading(path):
        content = path.read_bytes()
    try:
        document = json.loads(content)
    except ValueError as error:
        raise SpriterlError(f"{path} is damaged: {error}") from None
    if not isinstance(document, dict):
        raise SpriterlError(f"{path} is damaged: it is not a JSON object")
    return document


def folder_name(text: str) -> str:
    """`text`, if every system takes it as a name. Otherwise what is left of it, and a checksum."""
    safe = re.sub(r"[^\w.+=-]", "_", text, flags=re.ASCII)[:180]
    safe = re.sub(_RESERVED, "_", safe) if re.search(_RESERVED, text) else safe
    return text if safe == text else f"{safe}-{zlib.crc32(text.encode()):08x}"
