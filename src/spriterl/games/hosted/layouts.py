"""The sets of keys that games use for moving."""

from collections.abc import Collection, Sequence

LAYOUTS = (("left", "right", "up", "down"), ("a", "d", "w", "s"), ("j", "l", "i", "k"))
ACROSS = (*(layout[:2] for layout in LAYOUTS), ("h", "l"), ("q", "d"))
DOWN = (*(layout[2:] for layout in LAYOUTS), ("k", "j"), ("z", "s"))
OPPOSITES = tuple(pair for layout in LAYOUTS[:2] for pair in (layout[:2], layout[2:]))
"""The pairs of the arrows and of WASD."""
UNUSED_KEY = "f15"
"""No game names it, so it shows what a game does for any key at all."""


def with_opposites(
    keys: Collection[str], pairs: Sequence[Sequence[str]] = (*ACROSS, *DOWN)
) -> list[str]:
    """List those whose opposite is there too. An A without a D may be a jump, or a restart."""
    whole = [pair for pair in pairs if set(pair) <= set(keys)]
    return list(dict.fromkeys(key for pair in whole for key in pair))


def layout_mates(keys: Collection[str]) -> set[str]:
    """Collect the keys of each layout that has one of these."""
    return {key for layout in LAYOUTS if set(layout) & set(keys) for key in layout}
