"""A migration is a pure function from one format to the next. Reading never rewrites a folder.

A migration spells out what both formats mean, and so calls on no part that may change later.
"""

import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError
from spriterl.core.state import State
from spriterl.run.storage.migrations import format_2, format_3

Document = dict[str, Any]

_STEPS: list[tuple[Callable[[Document], Document], Callable[[State], State]]] = [
    (format_2.migrate_config, format_2.migrate_state),
    (format_3.migrate_config, format_3.migrate_state),
]
FORMAT = len(_STEPS) + 1


@contextmanager
def migrating(path: Path, found: int) -> Iterator[None]:
    """This context surrounds the migration of a file that has been read whole."""
    if found > FORMAT:
        raise SpriterlError(
            f"{path} has format {found}, which is newer than this spriterl's format {FORMAT}; "
            "upgrade spriterl to open it"
        )
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, zlib.error) as error:
        raise SpriterlError(
            f"{path} could not be migrated from format {found} to {FORMAT} ({error!r:.200}). "
            "Unless it was edited, that is a fault in spriterl: keep the file, and report it"
        ) from None


def migrated_config(config: Document, found: int) -> Document:
    for migrate, _ in _STEPS[found - 1 :]:
        config = migrate(config)
    return config


def migrated_state(state: State, found: int) -> State:
    for _, migrate in _STEPS[found - 1 :]:
        state = migrate(state)
    return state


def migrated_port(port: Document, found: int) -> Document:
    """Return an exported bot's port in the present format."""
    return format_3.migrate_port(port) if found < 3 else port
