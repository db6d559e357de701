"""A snapshot laid out on disk for one process, and put back as it was before each episode."""

import os
import re
import stat
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from spriterl.games.hosted.pygame.confinement import is_folder, mirrored, remove
from spriterl.games.hosted.pygame.snapshot import HOME_FOLDERS, File, Snapshot

_LONG_AGO = 10**18  # nanoseconds. A folder gets this time, so that any change shows in its own.
_NO_LINKS = (OSError,) if os.name == "nt" else ()  # Windows allows them only in Developer Mode
_Status = tuple[int, ...] | None


class PrivateCopy:
    """Under `root`, each file has its whole original path, so `..` and `~` lead where they did."""

    def __init__(self, snapshot: Snapshot, root: Path) -> None:
        self._root = root
        temporary, home = root / "spriterl-temporary", self.place(snapshot.home)
        self.variables = dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))
        """They point the home and temporary folders into the copy."""
        self.variables |= {name: str(home / place) for name, place in HOME_FOLDERS.items()}
        self._files: dict[Path, dict[Path, File]] = defaultdict(dict)
        self._links: dict[Path, dict[Path, Path]] = defaultdict(dict)
        for path, file in snapshot.files.items():
            self._files[self.place(path.parent)][self.place(path)] = file
        for path in snapshot.links:
            self._links[self.place(path.parent)][self.place(path)] = path
        self._folders = sorted({root, temporary, *map(self.place, snapshot.folders)})
        self._as_written: dict[Path, _Status] = {}

    def place(self, original: Path) -> Path:
        return Path(mirrored(str(self._root), str(original)))

    def with_original_paths(self, text: str) -> str:
        """A traceback or a message, as the script would have given it in its own folder."""
        if os.name == "nt":
            return re.sub(re.escape(str(self._root)) + r"\\(\w)\b", r"\1:", text)
        return text.replace(str(self._root), "")

    def restore(self) -> None:
        """Write whatever is missing or has changed, and remove what is new."""
        for folder in self._folders:  # each comes before those inside it
            if touched := self._has_changed(folder):
                self._restore_entries(folder)
            for path, file in self._files[folder].items():
                if self._has_changed(path):
                    self._write(path, file)
                    touched = True
            if touched:
                os.utime(folder, ns=(_LONG_AGO, _LONG_AGO))
                self._as_written[folder] = _status(folder)

    def _has_changed(self, path: Path) -> bool:
        return path not in self._as_written or self._as_written[path] != _status(path)

    def _restore_entries(self, folder: Path) -> None:
        if not is_folder(folder):
            remove(folder)
            folder.mkdir()
        folder.chmod(stat.S_IRWXU)
        missing = dict(self._links[folder])
        expected = {*self._folders, *self._files[folder], folder / "__pycache__"}
        for entry in folder.iterdir():
            if entry in missing and entry.is_symlink() and entry.readlink() == missing[entry]:
                del missing[entry]
            elif entry not in expected:
                remove(entry)
        for link, original in missing.items():
            with suppress(*_NO_LINKS):
                link.symlink_to(original)

    def _write(self, path: Path, file: File) -> None:
        remove(path)
        path.write_bytes(file.content)
        path.chmod(stat.S_IMODE(file.mode))
        os.utime(path, ns=(file.modified, file.modified))
        self._as_written[path] = _status(path)


def _status(path: Path) -> _Status:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns
