"""The names of keys, as the fields of a browser's keyboard events on a US keyboard."""

from string import ascii_lowercase, digits
from typing import Any, NamedTuple

from spriterl.games.hosted.keys import BUTTONS, DRAGGING, Held, KeyNames


class _Key(NamedTuple):
    key: str
    code: str
    keyCode: int


_PUNCTUATION = zip(
    ";=,-./`[\\]'",
    [
        "Semicolon",
        "Equal",
        "Comma",
        "Minus",
        "Period",
        "Slash",
        "Backquote",
        "BracketLeft",
        "Backslash",
        "BracketRight",
        "Quote",
    ],
    [*range(186, 193), *range(219, 223)],
    strict=True,
)
_KEYS = {
    "backspace": _Key("Backspace", "Backspace", 8),
    "tab": _Key("Tab", "Tab", 9),
    "return": _Key("Enter", "Enter", 13),
    "escape": _Key("Escape", "Escape", 27),
    "space": _Key(" ", "Space", 32),
    "page up": _Key("PageUp", "PageUp", 33),
    "page down": _Key("PageDown", "PageDown", 34),
    "end": _Key("End", "End", 35),
    "home": _Key("Home", "Home", 36),
    "delete": _Key("Delete", "Delete", 46),
    **{
        way.lower(): _Key(f"Arrow{way}", f"Arrow{way}", number)
        for number, way in enumerate(("Left", "Up", "Right", "Down"), 37)
    },
    **{
        f"{side.lower()} {name}": _Key(key, key + side, number)
        for name, key, number in (
            ("shift", "Shift", 16),
            ("ctrl", "Control", 17),
            ("alt", "Alt", 18),
        )
        for side in ("Left", "Right")
    },
    **{one: _Key(one, f"Key{one.upper()}", ord(one.upper())) for one in ascii_lowercase},
    **{digit: _Key(digit, f"Digit{digit}", ord(digit)) for digit in digits},
    **{f"f{n}": _Key(f"F{n}", f"F{n}", 111 + n) for n in range(1, 16)},
    **{mark: _Key(mark, code, number) for mark, code, number in _PUNCTUATION},
}
NAMES = KeyNames(_KEYS, {key.code: name for name, key in _KEYS.items()})
"""A key may also be typed as its `code`, such as ArrowLeft or KeyW."""


def fields(held: Held) -> dict[str, Any]:
    """Describe an action for `page/input.js`."""
    return {
        "keys": [_KEYS[name]._asdict() for name in sorted(held) if name in _KEYS],
        "buttons": [BUTTONS[name] - 1 for name in sorted(held) if name in BUTTONS],
        "place": held.place,
        "dragging": DRAGGING in held,
    }
