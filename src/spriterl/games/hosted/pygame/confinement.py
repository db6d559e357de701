"""In a script's process: everything that it writes stays inside its private copy.

The copy serves every relative path. Around it stand three things:

- An absolute path that is given to Python's file functions is moved into the copy.
- An audit hook sees each write before it happens. It replaces a link to one of the owner's files
  with a copy of that file, and refuses a write that still aims outside.
- On Linux, Landlock refuses the same to compiled code and to other programs.

It is imported before any library, since some keep their own reference to `open`.
"""

import builtins
import ctypes
import errno
import io
import os
import stat
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlparse

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_TRUNC
_CHANGES: dict[str, tuple[tuple[int, int | None, bool], ...]] = {
    "os.chflags": ((0, None, True),),
    "os.chmod": ((0, 2, True),),
    "os.chown": ((0, 3, True),),
    "os.link": ((0, 2, True), (1, 3, False)),
    "os.mkdir": ((0, 2, False),),
    "os.remove": ((0, 1, False),),
    "os.removexattr": ((0, None, True),),
    "os.rename": ((0, 2, False), (1, 3, False)),
    "os.rmdir": ((0, 1, True),),
    "os.setxattr": ((0, None, True),),
    "os.symlink": ((1, 2, False),),
    "os.truncate": ((0, None, True),),
    "os.utime": ((0, 3, True),),
    "spriterl.save": ((0, None, True),),
}
"""By audit event, each path that it changes: the number of its argument, that of its `dir_fd`,
and whether a link at the path's end is followed."""
_WATCHED = {*_CHANGES, "open", "os.chdir", "os.scandir", "shutil.rmtree", "sqlite3.connect"}
_NETWORK = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}
_PATH_KEYWORDS = ("database", "dst", "file", "path", "src")
_OS_FUNCTIONS = (
    *("access", "chdir", "chmod", "listdir", "mkdir", "open", "remove", "rename", "replace"),
    *("rmdir", "scandir", "stat", "symlink", "truncate", "unlink", "utime"),
)


def mirrored(root: str, path: str) -> str:
    """The place under `root` of an absolute path. A drive of Windows becomes a folder."""
    drive, rest = os.path.splitdrive(os.path.normpath(path))
    return os.path.normpath(os.path.join(root, drive.strip(":\\"), rest.lstrip("/\\")))


def is_folder(path: Path) -> bool:
    return not path.is_symlink() and path.is_dir()


def remove(path: Path) -> None:
    """Whatever is there, even if it is read-only. No link is followed."""
    if not is_folder(path):
        if os.name == "nt" and not path.is_symlink() and path.exists():
            path.chmod(stat.S_IWRITE)
        path.unlink(missing_ok=True)
        return
    path.chmod(stat.S_IRWXU)
    for entry in list(path.iterdir()):
        remove(entry)
    path.rmdir()


class Confinement:
    """`scratch` is the one folder that may be written to, and `root` the copy inside it."""

    def __init__(self, scratch: str, root: str) -> None:
        self._scratch, self._root = scratch, root
        self.offline = False
        """Whether the network is refused too, as while every button of a menu is tried."""
        self._engaged, self._resolving = False, set[int]()  # the threads that need the real paths
        builtins.open = io.open = self.moving(io.open, 0)
        for name in _OS_FUNCTIONS:
            places = {"rename": (0, 1), "replace": (0, 1), "symlink": (1,)}.get(name, (0,))
            setattr(os, name, self.moving(getattr(os, name), *places))
        real, moved = os.lstat, self.moving(os.lstat, 0)

        def lstat(path: Any, **named: Any) -> os.stat_result:
            """Our own links to the owner's files stay hidden."""
            status = moved(path, **named)
            if stat.S_ISLNK(status.st_mode):
                with suppress(OSError):
                    return real(path, **named)
            return status

        os.lstat = lstat

    def engage(self) -> None:
        """Call it before any thread starts. It cannot be undone."""
        if sys.platform == "linux":
            _landlock(self._scratch)
        sys.addaudithook(self._audit)
        self._engaged = True

    def moving(self, function: Callable[..., Any], *places: int, saves: bool = False) -> Any:
        """The function, with the paths at these places among its arguments moved into the copy.

        One that `saves` writes from compiled code, and so raises no audit event of its own.
        """

        def call(*given: Any, **named: Any) -> Any:
            if not self._engaged or threading.get_ident() in self._resolving:
                return function(*given, **named)
            arguments = [self._moved(a) if n in places else a for n, a in enumerate(given)]
            named |= {key: self._moved(named[key]) for key in _PATH_KEYWORDS if key in named}
            if saves:
                sys.audit("spriterl.save", named.get("file") or arguments[places[0]])
            return function(*arguments, **named)

        return staticmethod(
            call
        )  # as with a built-in function, a class that holds it binds nothing

    def _moved(self, path: Any) -> Any:
        if not isinstance(path, str | bytes | os.PathLike):
            return path
        text = os.fsdecode(path)
        if text.startswith("file:/"):  # sqlite's address of a file
            address = urlparse(text)
            return f"file:{quote(self._moved(unquote(address.path)))}?{address.query}"
        if not os.path.isabs(text) or self._is_ours(text):
            return path
        inside = mirrored(self._root, text)
        if os.name == "nt" and not os.path.lexists(inside) and os.path.lexists(text):
            return path  # the copy may have no links there
        return os.fsencode(inside) if isinstance(path, bytes) else inside

    def _is_ours(self, path: str) -> bool:
        return (path + os.sep).startswith(self._scratch + os.sep)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if self.offline and event in _NETWORK:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "its menus are tried offline")
        if event not in _WATCHED:
            return
        if event == "open":
            if arguments[2] & _WRITING:
                self._guard(arguments[0], None, True)
        elif event in ("os.chdir", "shutil.rmtree"):  # these need a folder, and not a link to one
            self._claimed(self._moved(arguments[0]), None, True)
        elif event == "os.scandir":
            self._open_subfolders(arguments[0])
        elif event == "sqlite3.connect":
            name = os.fsdecode(arguments[0])
            self._guard(unquote(urlparse(name).path) if name[:5] == "file:" else name, None, True)
        else:
            for path, folder, follows in _CHANGES[event]:
                self._guard(arguments[path], None if folder is None else arguments[folder], follows)

    def _open_subfolders(self, folder: Any) -> None:
        """`os.walk` and `rglob` enter no link to a folder, so each gives way to a real one."""
        if isinstance(folder, int) or not self._is_ours(
            path := os.path.realpath(os.fsdecode(folder or "."))
        ):
            return
        with suppress(OSError):  # the script's own call will meet it too
            for entry in (os.path.join(path, name) for name in os.listdir(path)):
                if path != self._root and os.path.islink(entry) and os.path.isdir(entry):
                    self._claimed(entry, None, True)

    def _guard(self, path: Any, folder: int | None, follows: bool) -> None:
        place = self._claimed(path, folder, follows)
        if place and not (self._is_ours(place) or _is_device(place)):
            raise PermissionError(errno.EACCES, "it is outside the game's private copy", place)

    def _claimed(self, path: Any, folder: int | None, follows: bool) -> str | None:
        """Where a path leads, once each link that led out of the copy has given way to a copy."""
        if not isinstance(path, str | bytes | os.PathLike):
            return None  # an open file, which was looked at when it was opened
        outermost = {threading.get_ident()} - self._resolving
        self._resolving |= outermost
        try:
            text = os.fsdecode(path)
            text = text if os.path.isabs(text) else os.path.join(_folder_of(folder), text)
            drive, rest = os.path.splitdrive(text)
            place, parts = drive + os.sep, [p for p in rest.replace(os.sep, "/").split("/") if p]
            for number, part in enumerate(parts, 1):
                place = os.path.normpath(os.path.join(place, part))
                if (follows or number < len(parts)) and os.path.islink(place):
                    place = self._followed(place)
            return place
        finally:
            self._resolving -= outermost

    def _followed(self, link: str) -> str:
        """A folder becomes a folder of links, so only what is written is ever copied."""
        import shutil

        target = os.path.realpath(link)
        if self._is_ours(target) or not self._is_ours(link) or _is_device(target):
            return target
        os.remove(link)
        if os.path.isdir(target):
            os.mkdir(link)
            for name in os.listdir(target):
                os.symlink(os.path.join(target, name), os.path.join(link, name))
        elif os.path.isfile(target):
            shutil.copy2(target, link)
        return link


def _folder_of(descriptor: int | None) -> str:
    if descriptor is None or descriptor < 0:
        return os.getcwd()
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{descriptor}")


def _is_device(path: str) -> bool:
    try:
        return stat.S_ISCHR(os.lstat(path).st_mode)
    except OSError:
        return False


# From the kernel's linux/landlock.h. Version 2 added moves between folders, and 3 truncation.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH, _NO_NEW_PRIVILEGES = 1, 1, 38
_WRITE_FILE, _REMOVE_FOLDER, _TRUNCATE = 1 << 1, 1 << 4, 1 << 14
_REMOVE_MAKE_AND_MOVE = 0b11_1111_1111 << 4


def _landlock(scratch: str) -> None:
    """Where the kernel lacks it, the audit hook stands alone."""
    libc = ctypes.CDLL(None)
    if (version := libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), _ASK_VERSION)) < 2:
        return
    writes = _WRITE_FILE | _REMOVE_MAKE_AND_MOVE | (_TRUNCATE if version >= 3 else 0)
    ruleset = libc.syscall(_CREATE_RULESET, struct.pack("=Q", writes), ctypes.c_size_t(8), 0)
    allowed = {
        os.path.dirname(scratch): _REMOVE_FOLDER,  # so that an orphan can remove `scratch` itself
        "/dev": _WRITE_FILE,
        "/dev/shm": writes,  # where the locks of `multiprocessing` live
        scratch: writes,
    }
    for folder in filter(os.path.isdir, allowed):
        descriptor = os.open(folder, os.O_PATH)
        rule = struct.pack("=Qi", allowed[folder], descriptor)
        libc.syscall(_ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
        os.close(descriptor)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    libc.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
