"""A game's fingerprint: a checksum for each part of it, by which a run knows that game again."""

import ast
import zlib
from collections.abc import Mapping

Fingerprint = dict[str, str]
_LISTED = 4


def checksum(content: bytes | str) -> str:
    data = content if isinstance(content, bytes) else content.encode(errors="backslashreplace")
    return f"{zlib.crc32(data):08x}"


def code_checksum(tree: ast.AST) -> str:
    """It ignores comments, layout and the Python version, none of which `ast.dump` promises."""
    return checksum(repr(_outline(tree)))


def _outline(node: object) -> object:
    if isinstance(node, ast.Constant):
        return node.value
    if isinstance(node, ast.AST):
        fields = {name: value for name, value in ast.iter_fields(node) if value not in (None, [])}
        return type(node).__name__, _outline(list(fields.items()))
    if isinstance(node, list | tuple):
        return [_outline(item) for item in node]
    return node


def identifiers(tree: ast.AST) -> set[str]:
    """The names and the attributes that some code mentions."""
    named = (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in named}


def differences(then: Mapping[str, str] | None, now: Mapping[str, str]) -> list[str]:
    """The parts that have changed. One that only one side has is covered by the part around it."""
    return [part for part, check in (then or {}).items() if now.get(part, check) != check]


def short_form(fingerprint: Mapping[str, str] | None) -> str:
    """One checksum for the whole, or an empty text where there is no fingerprint."""
    return checksum(repr(sorted(fingerprint.items()))) if fingerprint else ""


def listing(parts: list[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(parts) - _LISTED:,} more" if len(parts) > _LISTED else ""
    return ", ".join(parts[:_LISTED]) + more
