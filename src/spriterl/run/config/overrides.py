"""Settings as users give them, in a TOML file or as KEY=VALUE, turned into dotted keys."""

import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spriterl.core.errors import SpriterlError

MAX_FILE_BYTES = 1_000_000


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as dotted keys, in lower case and with `_` between words."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = prefix + re.sub(r"[-\s]+", "_", str(name).strip().lower())
        found = dotted(value, f"{key}.") if isinstance(value, Mapping) else {key: value}
        if twice := sorted(flat.keys() & found.keys()):
            raise SpriterlError(f"the setting {twice[0]!r} is given twice")
        flat |= found
    return flat


def from_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    file = Path(path).expanduser()
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_FILE_BYTES + 1)
        if len(text) > MAX_FILE_BYTES:
            raise SpriterlError("it is over the limit of 1 MB")
        return dotted(tomllib.loads(text))
    except OSError as error:
        cause = error.strerror
    except UnicodeDecodeError:
        cause = "it is not UTF-8 text"
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        cause = f"it is not valid TOML: {error}"
    except SpriterlError as error:
        cause = str(error)
    raise SpriterlError(f"cannot read the config file {file}: {cause}")


def from_assignments(assignments: Iterable[str] | None) -> dict[str, Any]:
    """Values stay text, for the settings' models to read. The last of a key's values counts."""
    values: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals or not key.strip():
            raise SpriterlError(
                f"--set takes KEY=VALUE, as in learner.alpha=0.1, not {assignment!r}"
            )
        values |= dotted({key: _unquoted(value.strip())})
    return values


def _unquoted(value: str) -> str:
    """Drop the quotes around a whole value, which some shells keep, but not those of `a == "b"`."""
    quoted = re.fullmatch(r"""(["'])((?:(?!\1).)*)\1""", value, re.DOTALL)
    return _unquoted(quoted[2]) if quoted else value
