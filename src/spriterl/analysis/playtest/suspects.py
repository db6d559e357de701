"""A suspect is what the search takes for a fault. It becomes a finding once it has replayed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from spriterl.run.search.shrinking import Test
from spriterl.run.search.ways import Way

Kind = Literal["crash", "hang", "dead_end", "slow_frame"]
KINDS: tuple[Kind, ...] = ("crash", "hang", "dead_end", "slow_frame")
MOST_OF_A_KIND = 20


@dataclass
class Suspect:
    kind: Kind
    identity: str
    """This stays the same while the game is edited elsewhere."""
    summary: str
    detail: str
    way: Way
    test: Test
    """A shorter way must pass this."""
    check: Callable[[Way], bool] | None = None
    """This is a last, slower test of the shortest."""
    seconds: float = 0
    """A slow frame must take so long on each replay."""
