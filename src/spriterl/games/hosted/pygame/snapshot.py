"""A script's files as they stood at one moment, held in memory for the length of a command."""

import ast
import os
import re
import warnings
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.fingerprints import Fingerprint, checksum, code_checksum
from spriterl.games.hosted.pygame.entry import entry_of, refuse_other_engines
from spriterl.games.hosted.pygame.references import References

MAX_ENTRIES, MAX_BYTES = 2000, 32_000_000
"""What is copied, beside the code. Each copy of a game in training has its own."""
_TOOLS = {".git", ".hg", ".svn", ".idea", ".mypy_cache", "node_modules"}
_CLUTTER = re.compile(r"\.|Thumbs\.db|desktop\.ini|.*~$")  # what systems and editors leave
_MARKS = ("pyvenv.cfg", "conda-meta", "episodes.csv", "suite.json")  # of environments and runs
HOME_FOLDERS = {
    "HOME": ".",
    "USERPROFILE": ".",
    "APPDATA": "AppData/Roaming",
    "LOCALAPPDATA": "AppData/Local",
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}
"""Where games save, by the variable that names each place."""


class File(NamedTuple):
    content: bytes
    mode: int
    modified: int
    """In nanoseconds."""


class Snapshot:
    """It holds the script's folder if that is small, and elsewhere what the source names.

    All else in its `folders` is listed among the `links`, so that a game can still read it.
    """

    def __init__(self, script: Path, working_folder: str | None) -> None:
        self.script, self.home = script, Path.home().resolve()
        paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        self.search_path = [Path(path).resolve() for path in paths]
        with warnings.catch_warnings(action="ignore"):  # of syntax, which are for the game to give
            tree = _parsed(script)
            self.entry = entry_of(script, tree)
            self._references = References(script, tree, [*self.search_path, *self.entry.folders])
        refuse_other_engines(script, self._references.modules.values())
        self.files: dict[Path, File] = {}
        self.folders: set[Path] = set()
        self._bytes_left, self._entries_left = MAX_BYTES, MAX_ENTRIES
        # Trial play may find that the script has to run in the user's present folder.
        working = self.working_folder(working_folder or str(Path.cwd()))
        for module in self._references.modules:
            self._copy(module)
        self._take(script.parent)
        elsewhere = [working]
        if self._references.looks_above:
            elsewhere += script.parents[1:3]
        if self._references.looks_home:
            places = *HOME_FOLDERS.values(), "Library/Application Support"
            elsewhere += (self.home / place for place in places)
        for folder in dict.fromkeys(elsewhere):
            if folder.is_dir() and folder.parent != folder:
                self._take_named(folder)
        self.folders |= {parent for path in (*self.files, *self.folders) for parent in path.parents}
        self.folders |= {working, self.home, *working.parents, *self.home.parents}
        entries = {entry for folder in self.folders for entry in _entries(folder)}
        self.links = entries - self.folders - self.files.keys()

    def working_folder(self, setting: str) -> Path:
        folder = (self.script.parent / Path(setting).expanduser()).resolve()
        if not folder.is_dir():
            raise SpriterlError(f"game.folder: there is no folder {folder}")
        return folder

    def fingerprint(self, working_folder: str) -> Fingerprint:
        """The code, and the files that it names but for its saves, by their paths from it."""
        references, own = self._references, self.script.parent
        bases = [own, self.working_folder(working_folder)]
        bases += own.parents[:1] if references.looks_above else ()
        parts, listed = {}, defaultdict(list)
        for path, file in sorted(self.files.items()):
            base = next((base for base in bases if path.is_relative_to(base)), None)
            if path in references.modules:
                parts[self._name(path)] = code_checksum(references.modules[path])
            elif base and not references.is_save(inner := path.relative_to(base)):
                in_named_folder = references.names(inner.parent) and not _CLUTTER.match(path.name)
                if in_named_folder:
                    listed[f"the files in {self._name(path.parent)}"].append(path.name)
                if in_named_folder or references.names(inner):
                    parts[self._name(path)] = checksum(file.content.replace(b"\r\n", b"\n"))
        return parts | {folder: checksum(repr(names)) for folder, names in listed.items()}

    def _name(self, path: Path) -> str:
        """It stays the same if the game is moved, or the script renamed."""
        if path == self.script:
            return "the script"
        if path.anchor != self.script.anchor:
            return path.as_posix()
        return Path(os.path.relpath(path, self.script.parent)).as_posix()

    def _take(self, folder: Path) -> None:
        """Copy the whole of a folder, or else the named parts of it."""
        files, folders = list[Path](), [folder]
        for inner in folders:  # which grows
            entries = _entries(inner)
            if len(files) + len(folders) + len(entries) > self._entries_left:
                self._take_named(folder)
                return
            for entry in entries:
                if not os.path.isdir(entry):  # noqa: PTH112, which never raises
                    files.append(entry)
                elif not _is_apart(entry):
                    folders.append(entry)
        self._entries_left -= len(files) + len(folders)
        self.folders.update(folders)
        for file in sorted(files, key=lambda file: (not self._references.names(file), _size(file))):
            self._copy(file)

    def _take_named(self, folder: Path) -> None:
        self.folders.add(folder)
        for entry in filter(self._references.names, _entries(folder)):
            if entry in self.folders or self.script.is_relative_to(entry):
                continue
            if not os.path.isdir(entry):  # noqa: PTH112
                self._copy(entry)
            elif not _is_apart(entry):
                self._take(entry)

    def _copy(self, path: Path) -> None:
        """A file that is too large, or no plain file, or unreadable, becomes a link."""
        fits = path in self._references.modules or _size(path) <= self._bytes_left
        with suppress(OSError):
            if fits and path not in self.files and path.is_file():
                status = path.stat()
                self.files[path] = File(path.read_bytes(), status.st_mode, status.st_mtime_ns)
                self._bytes_left -= status.st_size


def _parsed(script: Path) -> ast.Module:
    try:
        tree = ast.parse(script.read_bytes(), script)
        compile(tree, script, "exec", dont_inherit=True)
        return tree
    except OSError as error:
        raise SpriterlError(
            f"cannot read the script {script}: {error.strerror}. If a run's script has moved, "
            "change game.name in its config.json"
        ) from None
    except (SyntaxError, ValueError) as error:
        raise SpriterlError(f"{script.name} does not compile: {error}") from None


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(entry for entry in folder.iterdir() if entry.name != "__pycache__")
    except OSError:
        return []


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _is_apart(folder: Path) -> bool:
    """Whether it belongs to a tool, or holds an environment or a run, or leads in a circle."""
    marked = any(os.path.lexists(folder / mark) for mark in _MARKS)
    return (
        marked or folder.name in _TOOLS or folder.parent.resolve().is_relative_to(folder.resolve())
    )
