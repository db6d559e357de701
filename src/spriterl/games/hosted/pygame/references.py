"""The modules that a script imports and the files that it names, read from its source."""

import ast
import fnmatch
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import filterfalse
from pathlib import Path

from spriterl.games.fingerprints import identifiers

_PLACEHOLDER = re.compile(r"\{[^}]*\}|%[\d.]*[sdif]")
_SAVE_NAME = re.compile(r"score|save|^logs?$|^screenshots?$", re.IGNORECASE)
_CLIMBING = re.compile(r"\.parent\.parent|\.parents\b|pardir|dirname\((os\.)?(path\.)?dirname")
_HOME_NAME = re.compile(r"(?i)^home$|expanduser|appdata|userprofile|xdg_|pref_path|^user_\w+_dir$")
_WRITERS = {
    *("FileHandler", "basicConfig", "connect", "save", "savetxt", "savez"),
    *("to_csv", "write_bytes", "write_text"),
}


class References:
    """It errs on the side of finding too much, since any text may be a file's name."""

    def __init__(self, script: Path, tree: ast.Module, search_path: list[Path]) -> None:
        self.looks_above = False
        """Whether it may use the folders above its own."""
        self.modules = {script: tree}
        """The script and its own modules."""
        self._folder, self._search_path = script.parent, search_path
        self._words: set[str] = set()
        self._patterns: set[str] = set()
        self._names: set[str] = set()
        self._written: set[str] = set()
        unread = [script]
        while unread:
            path = unread.pop()
            self._read(self.modules[path])
            for module in sorted(set(self._imported(path)) - self.modules.keys()):
                with suppress(OSError, SyntaxError, ValueError):  # the game will meet it too
                    self.modules[module] = ast.parse(module.read_bytes())
                    unread.append(module)
        self._find_saves()

    @property
    def looks_home(self) -> bool:
        """Whether it may use the home folder, or a place for saves inside it."""
        return "~" in self._words or any(map(_HOME_NAME.search, self._words | self._names))

    def names(self, path: Path) -> bool:
        """Whether the source spells the last part of this path, whole or in pieces."""
        name = path.name
        if name in self._words or any(fnmatch.fnmatch(name, p) for p in self._patterns):
            return True
        return {path.stem, path.suffix} <= self._words

    def is_save(self, path: Path) -> bool:
        """Whether it looks like a file that the game writes, and so like no part of the game."""
        written = any(fnmatch.fnmatch(path.name, name) for name in self._written)
        return written or any(map(_SAVE_NAME.search, path.parts))

    def _read(self, tree: ast.Module) -> None:
        for word in _words(tree):
            self._words |= {word, Path(word).suffix}
            if "*" in word and word[0].isalnum():
                self._patterns.add(word)
        self._words.discard("")
        self._names |= identifiers(tree)
        self.looks_above |= ".." in self._words or bool(_CLIMBING.search(ast.unparse(tree)))

    def _find_saves(self) -> None:
        """Those are the texts in a call that writes, or that its variables were given."""
        nodes = [node for tree in self.modules.values() for node in ast.walk(tree)]
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        savers = {one.name for one in functions if any(map(_writes, ast.walk(one)))}
        assignments = [node for node in nodes if isinstance(node, ast.Assign | ast.AnnAssign)]
        targets = [
            identifiers(a.target if hasattr(a, "target") else a.targets[-1]) for a in assignments
        ]
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            if _writes(call) or identifiers(call.func) & savers:
                used = identifiers(call) - {"self", "os", "path"}
                given = (a for a, names in zip(assignments, targets, strict=True) if names & used)
                texts = (text for node in (call, *given) for text in _texts(node))
                self._written |= {name for text in texts if (name := _pieces(text)[-1])[:1] != "*"}

    def _imported(self, path: Path) -> Iterator[Path]:
        """The files that a module's imports may stand for."""
        tree, folders = self.modules[path], [self._folder, path.parent, *self._search_path]
        if {"sys", "path"} <= self._names:  # it may have added to sys.path
            folders += self._folder.parents[:2] if self.looks_above else ()
            inner = (child for folder in folders for child in folder.glob("*/"))
            folders = [*folders, *filter(self.names, inner)]
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from _files(folders, (alias.name for alias in node.names))
            elif isinstance(node, ast.ImportFrom):
                bases = path.parents[node.level - 1 : node.level] if node.level else folders
                dotted = (f"{node.module or ''}.{alias.name}" for alias in node.names)
                yield from _files(bases, (name.strip(".*") for name in dotted))
        if identifiers(tree) & {"import_module", "__import__"}:
            texts = (text for text in _texts(tree) if re.fullmatch(r"\w[\w.*]*(?<!\.)", text))
            yield from _files(
                folders, (text for text in texts if not re.search(r"\*\*|\.\.", text))
            )


def _files(folders: Iterable[Path], modules: Iterable[str]) -> Iterator[Path]:
    """Those of each module, and of the packages around it. Libraries are no part of a game."""
    names = [module.split(".") for module in modules if module]
    for folder in filterfalse(holds_only_libraries, set(folders)):
        own = (name for name in names if name[0] not in _installed_in(folder))
        for parts in {"/".join(name[: n + 1]) for name in own for n in range(len(name))}:
            yield from folder.glob(f"{parts}.py")
            yield from folder.glob(f"{parts}/__init__.py")


def holds_only_libraries(folder: Path) -> bool:
    """Whether it is the standard library, or the place of an environment's packages."""
    return folder.name in ("site-packages", "dist-packages") or (folder / "os.py").exists()


@cache
def _installed_in(folder: Path) -> set[str]:
    """The modules that `pip install --target` has put in a folder, and ours wherever it lies."""
    records = (path.read_text("utf-8") for path in folder.glob("*.dist-info/RECORD"))
    return {"spriterl", *(name for record in records for name in re.findall(r"(?m)^\w+", record))}


def _texts(tree: ast.AST) -> Iterator[str]:
    """Its strings, with a star for each part that is filled in."""
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if len(text) < 200:
                yield _PLACEHOLDER.sub("*", text)
            case ast.JoinedStr(values=parts):
                yield "".join(str(p.value) if isinstance(p, ast.Constant) else "*" for p in parts)
            case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Add()):
                yield f"{text}*"


def _words(tree: ast.AST) -> set[str]:
    """Its strings, cut at each slash."""
    return {word for text in _texts(tree) for word in _pieces(text) if word}


def _pieces(text: str) -> list[str]:
    return re.split(r"[/\\]", text)


def _writes(call: ast.AST) -> bool:
    if not isinstance(call, ast.Call):
        return False
    called = identifiers(call.func)
    if "open" not in called:
        return bool(called & _WRITERS)
    modes = [text for text in _texts(call) if re.fullmatch(r"[rwaxbt+]{1,3}", text)]
    return bool(called & {"shelve", "dbm"} or set("".join(modes)) & set("wax+"))
