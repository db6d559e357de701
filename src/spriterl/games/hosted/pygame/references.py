"""The modules that a script imports and the files that it names, read from its source."""

import ast
import fnmatch
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

_PLACEHOLDER = re.compile(r"\{[^}]*\}|%[\d.]*[sdif]")
_SAVE_NAME = re.compile(r"score|save|^logs?$|^screenshots?$", re.IGNORECASE)
_WRITERS = {
    *("FileHandler", "basicConfig", "connect", "save", "savetxt", "savez"),
    *("to_csv", "write_bytes", "write_text"),
}


class References:
    """It errs on the side of finding too much, since any text may be a file's name."""

    def __init__(self, script: Path, tree: ast.Module) -> None:
        self.modules = {script: tree}
        """The script and its own modules."""
        self._folder = script.parent
        self._words: set[str] = set()
        self._patterns: set[str] = set()
        self._identifiers: set[str] = set()
        self._written: set[str] = set()
        unread = [script]
        while unread:
            path = unread.pop()
            self._read(self.modules[path])
            for module in set(self._imported(path)) - self.modules.keys():
                with suppress(OSError, SyntaxError, ValueError):  # the game will meet it too
                    self.modules[module] = ast.parse(module.read_bytes())
                    unread.append(module)

    @property
    def looks_above(self) -> bool:
        """Whether it may use the folders above its own."""
        return ".." in self._words or bool(self._identifiers & {"parent", "parents", "dirname"})

    def names(self, path: Path) -> bool:
        """Whether the source spells the last part of this path, whole or in pieces."""
        name = path.name.casefold()
        if name in self._words or any(fnmatch.fnmatchcase(name, p) for p in self._patterns):
            return True
        return {path.stem.casefold(), path.suffix.casefold()} <= self._words

    def is_save(self, path: Path) -> bool:
        """Whether it looks like a file that the game writes, and so like no part of the game."""
        written = any(fnmatch.fnmatchcase(path.name.casefold(), name) for name in self._written)
        return written or any(map(_SAVE_NAME.search, path.parts))

    def _read(self, tree: ast.Module) -> None:
        for word in _words(tree):
            self._words |= {word, Path(word).suffix}
            if "*" in word and word[0].isalnum():
                self._patterns.add(word)
        self._words.discard("")
        self._identifiers |= _identifiers(tree)
        nodes = list(ast.walk(tree))
        assignments = [node for node in nodes if isinstance(node, ast.Assign)]
        for call in (node for node in nodes if isinstance(node, ast.Call) and _writes(node)):
            used = _identifiers(call) - {"self", "os", "path"}
            sources = [a.value for a in assignments if _identifiers(a.targets[-1]) & used]
            self._written |= {word for node in (call, *sources) for word in _words(node)} - {"*"}

    def _imported(self, path: Path) -> Iterator[Path]:
        """The files that a module's imports may stand for."""
        tree, folders = self.modules[path], [self._folder, path.parent]
        if {"sys", "path"} <= self._identifiers:  # it may have added to sys.path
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
        if _identifiers(tree) & {"import_module", "__import__"}:
            texts = (text for text in _texts(tree) if re.fullmatch(r"\w[\w.*]*(?<!\.)", text))
            yield from _files(
                folders, (text for text in texts if not re.search(r"\*\*|\.\.", text))
            )


def _files(folders: Iterable[Path], modules: Iterable[str]) -> Iterator[Path]:
    """Those of each module, and of the packages around it."""
    names = [module.split(".") for module in modules if module]
    for folder in folders:
        for parts in (name[: n + 1] for name in names for n in range(len(name))):
            yield from folder.glob("/".join(parts) + ".py")
            yield from folder.glob("/".join(parts) + "/__init__.py")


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
    return {word.casefold() for text in _texts(tree) for word in re.split(r"[/\\]", text) if word}


def _identifiers(tree: ast.AST) -> set[str]:
    named = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in named}


def _writes(call: ast.Call) -> bool:
    called = _identifiers(call.func)
    if "open" not in called:
        return bool(called & _WRITERS)
    modes = [text for text in _texts(call) if re.fullmatch(r"[rwaxbt+]{1,3}", text)]
    return bool(called & {"shelve", "dbm"} or set("".join(modes)) & set("wax+"))
