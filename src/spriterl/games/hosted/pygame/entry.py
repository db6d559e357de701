"""How a game is started: as a script, as a package's module, or by Pygame Zero."""

import ast
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from spriterl.core.errors import SpriterlError
from spriterl.games.fingerprints import identifiers
from spriterl.games.hosted.pygame.references import holds_only_libraries

SUPPORTED = (
    "spriterl plays pygame and Pygame Zero games, a game's export for the web, console ROMs, "
    "and any game as a Gymnasium environment"
)
_OTHER_ENGINES = {
    **{"arcade": "Arcade", "cocos": "Cocos2d", "curses": "curses", "direct": "Panda3D"},
    **{"kivy": "Kivy", "panda3d": "Panda3D", "pyglet": "pyglet", "pyray": "raylib"},
    **{"pyxel": "Pyxel", "raylib": "raylib", "sdl2": "PySDL2", "tcod": "tcod"},
    **{"ursina": "Ursina", "PyQt5": "Qt", "PyQt6": "Qt", "PySide6": "Qt"},
    **{"turtle": "turtle", "tkinter": "tkinter"},
}


class Entry(NamedTuple):
    package: str
    """The script runs as a module of this package, if one is named."""
    folders: list[Path]
    """Python looks here first for the game's modules."""
    pgzrun: bool
    """Whether it is written for the command `pgzrun`, and so has no loop of its own."""


def script_of(path: Path, typed: str) -> Path:
    """Find the file behind a folder, or behind a name that `python -m` would take."""
    parts = typed.split(".")
    if not path.exists() and all(map(str.isidentifier, parts)) and parts[-1].lower() != "py":
        spec = None if Path(parts[0]).is_dir() else find_spec(parts[0])
        folders = spec.submodule_search_locations if spec else None
        module = Path(folders[0] if folders else parts[0], *parts[1:]).resolve()
        path = next(filter(Path.exists, (module, module.with_suffix(".py"))), path)
    if not path.is_dir():
        return path
    for name in ("__main__.py", "main.py"):
        if (path / name).is_file():
            return path / name
    scripts = ", ".join(sorted(file.name for file in path.glob("*.py"))[:8]) or "none"
    raise SpriterlError(
        f"the folder {path} has no __main__.py or main.py, so name its script; it has: {scripts}"
    )


def entry_of(script: Path, tree: ast.Module) -> Entry:
    folders = [script.parent]  # those of the package, from the inside out
    while (folders[-1].parent / "__init__.py").exists() and folders[-1].parent.name:
        folders.append(folders[-1].parent)
    top, imports = folders[-1], _imports(tree)
    namesakes = (script.parent / top.name, script.parent / f"{top.name}.py")
    is_package = script.stem == "__main__" or (top / "__init__.py").exists()
    imports_itself = is_package and top.name in imports and not any(map(Path.exists, namesakes))
    if "" not in imports and not imports_itself:
        return Entry("", [script.parent], _needs_pgzrun(script, tree))
    around = [] if holds_only_libraries(top.parent) else [top.parent]
    return Entry(".".join(folder.name for folder in reversed(folders)), around, False)


def _needs_pgzrun(script: Path, tree: ast.Module) -> bool:
    """Such a script defines `draw` or `update`, and leaves them for Pygame Zero to call."""
    hooks = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    uncalled = hooks & {"draw", "update"} - used
    needs = bool(uncalled) and not {"set_mode", "go"} & identifiers(tree)
    needs &= bool(used & {"screen", "Actor", "keyboard"})
    if (needs or "pgzrun" in _imports(tree)) and not find_spec("pgzero"):
        raise SpriterlError(f"{script.name} is a Pygame Zero game; run `pip install pgzero`")
    return needs


def refuse_other_engines(script: Path, modules: Iterable[ast.Module]) -> None:
    """Such a game would open a real window. It may well use pygame, for its sound."""
    trees = list(modules)
    imports = {name for tree in trees for name in _imports(tree)}
    draws = "pygame" in imports and any("display" in identifiers(tree) for tree in trees)
    engine = next((engine for name, engine in _OTHER_ENGINES.items() if name in imports), None)
    if engine and not (draws or imports & {"pgzero", "pgzrun"}):
        raise SpriterlError(f"{script.name} is written for {engine}; {SUPPORTED}")


def _imports(tree: ast.Module) -> set[str]:
    """Collect the first name of each import, which is "" for a relative one."""
    names = set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names.add("" if node.level else node.module or "")
    return {name.partition(".")[0] for name in names}
